#include "io/common/spill.h"

#include "io/common/brick.h"
#include "io/common/temporary.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FILES = 8,               // a file system lets only one thread at a time write to a file
    SMALLEST_STACK = 4096,   // bytes; a smaller one is decoded as quickly as it is read back
    PART_BYTES = 256 * 1024, // smaller chunks are spilled several at a time
    NARROW_VISITS = 2,       // --samples cuts a stack once in each pass, and gains nothing by a spill
    MOST_REPEATS = 64,       // of the whole cube's decoding, where there is no room to spill
};

// A stack is the chunks that cover one place in the image, in all of the chosen bands. Its parts are runs of
// bands.
typedef struct {
    int64_t slot;            // its place in the files, from 1; 0 while it has none
    int64_t served;          // pixels; once all have been read, the slot is given up
    int32_t claimed, stored; // parts
    int32_t users, visits;
} Stack;

// A store holds the spilled stacks of one choice of bands.
typedef struct Store {
    struct Store *next;
    int64_t *bands, band_count;
    int64_t *part_starts, parts; // indices into `bands`, with the end after the last
    int64_t slot_bytes;
    Stack *stacks; // NULL until a window cuts a chunk
    int64_t *free_slots, free_count, slot_count, most_slots;
    int files[FILES], file_count;
    double repeated; // pixels that were decoded in vain, for want of room
    // A source that is decoded in order has this one reader, until all of it is in the files.
    Reader *only;
    bool complete;
} Store;

typedef struct Spill {
    const Source *source;
    Reader *(*open_inner)(const Source *source, const int64_t *bands, int64_t band_count, Error *error);
    SpillRules rules;
    int64_t lines, samples, across, down; // of a stack, and their numbers
    int64_t part_bands;

    pthread_mutex_t lock; // guards the stores and all below
    pthread_cond_t stored;
    Arena arena;
    Store *stores;
    Error failure;
} Spill;

typedef struct {
    Reader reader;
    Spill *spill;
    Store *store;
    Reader *inner; // NULL if in order
    char *buffer;  // for one part
} SpillReader;

static Window stack_window(const Spill *spill, int64_t index)
{
    const Cube *cube = &spill->source->cube;
    const Window whole = {index / spill->across * spill->lines, spill->lines,
                          index % spill->across * spill->samples, spill->samples};
    return window_intersection(whole, (Window){0, cube->lines, 0, cube->samples});
}

static int64_t first_stack(const Spill *spill, Window window)
{
    return window.line / spill->lines * spill->across + window.sample / spill->samples;
}

// Returns the next stack under the window, or -1.
static int64_t next_stack(const Spill *spill, Window window, int64_t index)
{
    const int64_t row = index / spill->across + 1, column = index % spill->across + 1;
    if (column * spill->samples < window.sample + window.samples)
        return index + 1;
    if (row * spill->lines < window.line + window.lines)
        return row * spill->across + window.sample / spill->samples;
    return -1;
}

static int64_t plane_bytes(const Spill *spill)
{
    return spill->lines * spill->samples * type_bytes(spill->source->cube.type);
}

static bool disk_failed(const Spill *spill, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: cannot keep its decoded chunks in %s: %s; set TMPDIR to a folder with room",
                spill->source->cube.path, temporary_folder(), strerror(errno));
}

// This says where a part of a stack lies, both in the reader's buffer and in the files.
typedef struct {
    Brick brick;
    int64_t first_band, offset;
    int file;
} SpilledPart;

static SpilledPart find_part(const SpillReader *self, int64_t index, int64_t part)
{
    const Store *store = self->store;
    const int64_t slot = store->stacks[index].slot - 1, first = store->part_starts[part];
    return (SpilledPart){
        {self->buffer, stack_window(self->spill, index), store->part_starts[part + 1] - first},
        first,
        slot * store->slot_bytes + first * plane_bytes(self->spill),
        store->files[(slot + part) % FILES]};
}

static bool store_part(const SpillReader *self, Reader *inner, SpilledPart part, Error *error)
{
    ReadSomeBands *read_some = self->spill->rules.read_some;
    const Brick brick = part.brick;
    const bool decoded =
        read_some ? read_some(inner, brick.window, part.first_band, brick.bands, brick.values, error)
                  : inner->read(inner, brick.window, brick.values, error);
    if (!decoded)
        return false;
    const int64_t bytes =
        brick.window.lines * brick.window.samples * brick.bands * type_bytes(self->spill->source->cube.type);
    return temporary_write(part.file, part.offset, bytes, brick.values) || disk_failed(self->spill, error);
}

// Reads the rows under the window to their places in the buffer, in one call for those that lie close.
static bool load_part(const Cube *cube, SpilledPart part, Window window)
{
    const Brick brick = part.brick;
    const Window wanted = window_intersection(brick.window, window);
    const Strides strides = dense_strides(cube->interleave, brick.window, brick.bands);
    const int64_t size = type_bytes(cube->type),
                  planes = cube->interleave == INTERLEAVE_BIP ? 1 : brick.bands;
    const int64_t corner = (wanted.line - brick.window.line) * strides.line +
                           (wanted.sample - brick.window.sample) * strides.sample;
    const bool bands_first = cube->interleave == INTERLEAVE_BSQ;
    int64_t start = corner * size, end = start;
    for (int64_t row = 0; row < planes * wanted.lines; row++) {
        const int64_t line = bands_first ? row % wanted.lines : row / planes;
        const int64_t band = bands_first ? row / wanted.lines : row % planes;
        const int64_t at = (corner + line * strides.line + band * strides.band) * size;
        if (at - end > FILE_CHEAP_GAP) {
            if (!temporary_read(part.file, part.offset + start, end - start, brick.values + start))
                return false;
            start = at;
        }
        end = at + wanted.samples * strides.sample * size;
    }
    return temporary_read(part.file, part.offset + start, end - start, brick.values + start);
}

static bool copy_stack(const SpillReader *self, int64_t index, Brick to, Error *error)
{
    const Cube *cube = &self->spill->source->cube;
    for (int64_t i = 0; i < self->store->parts; i++) {
        const SpilledPart part = find_part(self, index, i);
        if (!load_part(cube, part, to.window))
            return disk_failed(self->spill, error);
        brick_copy(cube, to, part.first_band, part.brick, 0, part.brick.bands);
    }
    return true;
}

// Decodes the parts that no other reader has begun, and waits for the rest.
static bool fill_stack(const SpillReader *self, int64_t index, Error *error)
{
    Spill *spill = self->spill;
    Stack *stack = &self->store->stacks[index];
    pthread_mutex_lock(&spill->lock);
    while (stack->stored < self->store->parts && !spill->failure.status) {
        if (stack->claimed == self->store->parts) {
            pthread_cond_wait(&spill->stored, &spill->lock);
            continue;
        }
        const SpilledPart part = find_part(self, index, stack->claimed++);
        pthread_mutex_unlock(&spill->lock);
        const bool ok = store_part(self, self->inner, part, error);
        pthread_mutex_lock(&spill->lock);
        if (ok)
            stack->stored++;
        else
            error_set(&spill->failure, error->status, "%s", error->text);
        pthread_cond_broadcast(&spill->stored);
    }
    const bool ok = !spill->failure.status || FAIL(error, spill->failure.status, "%s", spill->failure.text);
    pthread_mutex_unlock(&spill->lock);
    return ok;
}

// Call it with the lock held. Makes the files and the buffer on first use. Where no files can be made, there
// are no slots.
static bool prepare_spill(SpillReader *self, Error *error)
{
    const Spill *spill = self->spill;
    Store *store = self->store;
    if (!store->stacks) {
        const int64_t count = spill->across * spill->down;
        store->stacks = calloc((size_t)count, sizeof *store->stacks + sizeof *store->free_slots);
        if (!store->stacks)
            return reading_lacks_memory(spill->source->cube.path, error);
        store->free_slots = (int64_t *)(store->stacks + count);
        for (int i = 0; i < FILES && store->file_count == i; i++) {
            store->files[i] = temporary_open();
            store->file_count += store->files[i] >= 0;
        }
        store->most_slots = store->file_count == FILES ? temporary_room() / store->slot_bytes : 0;
    }
    if (!self->buffer)
        self->buffer = malloc((size_t)(min64(spill->part_bands, store->band_count) * plane_bytes(spill)));
    return self->buffer || reading_lacks_memory(spill->source->cube.path, error);
}

// Call it with the lock held. Returns false if there is no room for all of the window's stacks.
static bool take_slots(const Spill *spill, Store *store, Window window)
{
    int64_t wanted = 0;
    for (int64_t i = first_stack(spill, window); i >= 0; i = next_stack(spill, window, i))
        wanted += !store->stacks[i].slot;
    if (wanted > store->free_count + store->most_slots - store->slot_count)
        return false;
    for (int64_t i = first_stack(spill, window); i >= 0; i = next_stack(spill, window, i))
        if (!store->stacks[i].slot)
            store->stacks[i].slot =
                store->free_count ? store->free_slots[--store->free_count] : ++store->slot_count;
    return true;
}

// Call it with the lock held. Says whether the window is to be read through the files.
static bool begin_window(const Spill *spill, Store *store, Window window, bool *spilled, Error *error)
{
    const int64_t first = first_stack(spill, window);
    const Window whole = stack_window(spill, first);
    const bool wanted = window.lines < whole.lines || store->stacks[first].visits >= NARROW_VISITS;
    *spilled = wanted && take_slots(spill, store, window);
    for (int64_t i = first; i >= 0; i = next_stack(spill, window, i)) {
        store->stacks[i].users++;
        store->stacks[i].visits++;
    }
    if (*spilled || !wanted)
        return true;
    const Cube *cube = &spill->source->cube;
    store->repeated += (double)(whole.lines * whole.samples);
    if (store->repeated < MOST_REPEATS * (double)(cube->lines * cube->samples))
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: its chunks are too large to decode again for every block, and %s has no room for them; "
                "set TMPDIR to a folder with room",
                cube->path, temporary_folder());
}

static void end_window(Spill *spill, Store *store, Window window)
{
    pthread_mutex_lock(&spill->lock);
    for (int64_t i = first_stack(spill, window); i >= 0; i = next_stack(spill, window, i)) {
        Stack *stack = &store->stacks[i];
        const Window whole = stack_window(spill, i), part = window_intersection(whole, window);
        stack->served += part.lines * part.samples;
        stack->users--;
        if (stack->users || stack->served < whole.lines * whole.samples)
            continue;
        if (stack->slot)
            store->free_slots[store->free_count++] = stack->slot;
        *stack = (Stack){0};
    }
    pthread_mutex_unlock(&spill->lock);
}

// Whether windows of this size would decode a chunk twice or more.
static bool cuts_chunks(const Spill *spill, const Store *store, Window window)
{
    const Window whole = stack_window(spill, first_stack(spill, window));
    const int64_t covered = min64(window.lines, whole.lines) * min64(window.samples, whole.samples);
    return store->slot_bytes >= SMALLEST_STACK && 2 * covered <= whole.lines * whole.samples;
}

static bool read_chunked(Reader *reader, Window window, void *values, Error *error)
{
    SpillReader *self = (SpillReader *)reader;
    Spill *spill = self->spill;
    Store *store = self->store;
    if (!cuts_chunks(spill, store, window))
        return self->inner->read(self->inner, window, values, error);
    const Brick to = {values, window, store->band_count};
    bool spilled = false;
    pthread_mutex_lock(&spill->lock);
    bool ok = prepare_spill(self, error) && begin_window(spill, store, window, &spilled, error);
    pthread_mutex_unlock(&spill->lock);
    if (!ok)
        return false;
    if (!spilled)
        ok = self->inner->read(self->inner, window, values, error);
    for (int64_t i = first_stack(spill, window); spilled && ok && i >= 0; i = next_stack(spill, window, i))
        ok = fill_stack(self, i, error) && copy_stack(self, i, to, error);
    end_window(spill, store, window);
    return ok;
}

// Call it with the lock held. It goes band by band, as each may have a stream of its own.
static bool fill_in_order(SpillReader *self, Error *error)
{
    const Spill *spill = self->spill;
    Store *store = self->store;
    if (!store->only)
        store->only = spill->open_inner(spill->source, store->bands, store->band_count, error);
    if (!store->only)
        return false;
    if (spill->across * spill->down > store->most_slots)
        return true;
    for (int64_t part = 0; part < store->parts; part++)
        for (int64_t i = 0; i < spill->across * spill->down; i++) {
            store->stacks[i].slot = i + 1;
            if (!store_part(self, store->only, find_part(self, i, part), error))
                return false;
        }
    store->only->close(store->only);
    store->only = NULL;
    store->complete = true;
    return true;
}

static bool read_in_order(Reader *reader, Window window, void *values, Error *error)
{
    SpillReader *self = (SpillReader *)reader;
    Spill *spill = self->spill;
    Store *store = self->store;
    Error *failure = &spill->failure;
    pthread_mutex_lock(&spill->lock);
    if (!failure->status && prepare_spill(self, failure) && !store->complete)
        fill_in_order(self, failure);
    const bool spilled = store->complete;
    if (!failure->status && !spilled)
        store->only->read(store->only, window, values, failure);
    bool ok = !failure->status || FAIL(error, failure->status, "%s", failure->text);
    pthread_mutex_unlock(&spill->lock);
    for (int64_t i = first_stack(spill, window); spilled && ok && i >= 0; i = next_stack(spill, window, i))
        ok = copy_stack(self, i, (Brick){values, window, store->band_count}, error);
    return ok;
}

// Call it with the lock held. A store outlasts its readers, so that a later pass finds what it holds.
static Store *find_store(Spill *spill, const int64_t *bands, int64_t band_count, Error *error)
{
    for (Store *store = spill->stores; store; store = store->next)
        if (store->band_count == band_count &&
            memcmp(store->bands, bands, (size_t)band_count * sizeof *bands) == 0)
            return store;
    Store *store = arena_alloc(&spill->arena, 1, sizeof *store, error);
    int64_t *copy = arena_copy(&spill->arena, bands, band_count, sizeof *bands, error);
    int64_t *starts = arena_alloc(&spill->arena, band_count + 1, sizeof *starts, error);
    if (!store || !copy || !starts)
        return NULL;
    *store = (Store){spill->stores, copy, band_count, starts, .slot_bytes = band_count * plane_bytes(spill)};
    for (int64_t i = 1; i <= band_count; i++)
        if (i == band_count || bands[i] / spill->part_bands != bands[i - 1] / spill->part_bands)
            starts[++store->parts] = i;
    spill->stores = store;
    return store;
}

static void close_reader(Reader *reader)
{
    SpillReader *self = (SpillReader *)reader;
    if (self->inner)
        self->inner->close(self->inner);
    free(self->buffer);
    free(self);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    Spill *spill = ((const FileSource *)source)->spill;
    SpillReader *self = reader_alloc(sizeof *self, source->cube.path, error);
    if (!self)
        return NULL;
    self->reader = (Reader){spill->rules.in_order ? read_in_order : read_chunked, close_reader, NULL};
    self->spill = spill;
    pthread_mutex_lock(&spill->lock);
    self->store = find_store(spill, bands, band_count, error);
    pthread_mutex_unlock(&spill->lock);
    if (self->store && spill->rules.in_order)
        return &self->reader;
    self->inner = self->store ? spill->open_inner(source, bands, band_count, error) : NULL;
    if (self->inner)
        return &self->reader;
    close_reader(&self->reader);
    return NULL;
}

bool spill_install(FileSource *opened, SpillRules rules, Error *error)
{
    Cube *cube = &opened->source.cube;
    if (!rules.in_order && (cube->sequential || cube->chunk_lines * cube->chunk_samples == 1))
        return true;
    Spill *spill = arena_alloc(&opened->arena, 1, sizeof *spill, error);
    if (!spill)
        return false;
    *spill = (Spill){&opened->source,
                     opened->source.open_reader,
                     rules,
                     cube->chunk_lines,
                     cube->chunk_samples,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .stored = PTHREAD_COND_INITIALIZER};
    spill->part_bands = rules.read_some ? min64(rules.chunk_bands, cube->bands) : cube->bands;
    if (rules.in_order) {
        const int64_t lines =
            divide_up(PART_BYTES, cube->samples * spill->part_bands * type_bytes(cube->type));
        spill->lines = min64(round_up(lines, cube->chunk_lines), cube->lines);
        spill->samples = cube->samples;
        cube->chunk_lines = cube->chunk_samples = 1;
        cube->sequential = false;
    } else {
        spill->part_bands =
            min64(round_up(divide_up(PART_BYTES, plane_bytes(spill)), spill->part_bands), cube->bands);
    }
    spill->across = divide_up(cube->samples, spill->samples);
    spill->down = divide_up(cube->lines, spill->lines);
    cube->reader_bytes += min64(spill->part_bands * plane_bytes(spill), INT64_C(1) << 46);
    cube->spills = temporary_room() / cube->bands / spill->across >= 2 * plane_bytes(spill);
    opened->spill = spill;
    opened->source.open_reader = open_reader;
    return true;
}

void spill_release(FileSource *opened)
{
    Spill *spill = opened->spill;
    if (!spill)
        return;
    for (Store *store = spill->stores; store; store = store->next) {
        for (int i = 0; i < store->file_count; i++)
            close(store->files[i]);
        if (store->only)
            store->only->close(store->only);
        free(store->stacks);
    }
    pthread_cond_destroy(&spill->stored);
    pthread_mutex_destroy(&spill->lock);
    arena_free(&spill->arena);
    opened->spill = NULL;
}
