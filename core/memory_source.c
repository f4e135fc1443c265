#include "core/memory_source.h"

#include "base/bytes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Source source;
    MemoryArray values, masked;
    bool is_mask;
    MemoryLender *lend; // or NULL
    void *lender;
} MemorySource;

// Integers have no NaN, so their masked values reach the screen as a mask of whole pixels.
typedef struct {
    MemorySource pixels, mask;
    CardArray on_card;
    Arena arena;
} MaskedSource;

typedef struct {
    Reader reader;
    const MemorySource *memory;
    const int64_t *bands;
    int64_t band_count;
} MemoryReader;

typedef void RowCopier(char *to, const char *from, CopyAxis row, int64_t size);

static void blank_row(char *to, const char *masked, CopyAxis row, int64_t size)
{
    for (int64_t i = 0; i < row.count; i++) {
        if (!masked[i * row.from])
            continue;
        if (size == sizeof(float))
            *(float *)(to + i * row.to) = NAN;
        else
            *(double *)(to + i * row.to) = NAN;
    }
}

static void clear_row(char *to, const char *masked, CopyAxis row, int64_t size)
{
    (void)size;
    for (int64_t i = 0; i < row.count; i++)
        if (masked[i * row.from])
            to[i * row.to] = 0;
}

// `axes` go from the outermost to the innermost.
static void copy_box(char *to, const char *from, CopyAxis axes[3], int64_t size, RowCopier *copy)
{
    CopyAxis *row = &axes[2];
    for (CopyAxis *outer = &axes[1]; outer >= axes; outer--) {
        const bool adjoins = outer->from == row->count * row->from && outer->to == row->count * row->to;
        if (row->count == 1)
            *row = *outer;
        else if (adjoins)
            row->count *= outer->count;
        else
            break;
        outer->count = 1;
    }
    for (int64_t i = 0; i < axes[0].count; i++)
        for (int64_t j = 0; j < axes[1].count; j++)
            copy(to + i * axes[0].to + j * axes[1].to, from + i * axes[0].from + j * axes[1].from, *row,
                 size);
}

static MemoryArray from_corner(MemoryArray array, Window window)
{
    if (array.first)
        array.first =
            (const char *)array.first + window.line * array.steps.line + window.sample * array.steps.sample;
    return array;
}

// Finds the values and the masked values of a window.
static bool find_window(const MemorySource *memory, Window window, MemoryArray arrays[2], Error *error)
{
    if (memory->lend)
        return memory->lend(memory->lender, memory->values.first, window, arrays, error);
    arrays[0] = from_corner(memory->values, window);
    arrays[1] = from_corner(memory->masked, window);
    return true;
}

// `array` starts at the window's corner. Each run of successive bands is one box.
static void copy_window(const MemoryReader *reader, MemoryArray array, Window window, char *values,
                        Strides to, RowCopier *copy)
{
    const Cube *cube = &reader->memory->source.cube;
    const Strides from = array.steps;
    const char *corner = array.first;
    const CopyAxis lines = {window.lines, from.line, to.line},
                   samples = {window.samples, from.sample, to.sample};
    for (int64_t first = 0, count; first < reader->band_count; first += count) {
        count = 1;
        while (first + count < reader->band_count &&
               reader->bands[first + count] == reader->bands[first] + count)
            count++;
        const CopyAxis bands = {count, from.band, to.band};
        CopyAxis orders[][3] = {[INTERLEAVE_BSQ] = {bands, lines, samples},
                                [INTERLEAVE_BIL] = {lines, bands, samples},
                                [INTERLEAVE_BIP] = {lines, samples, bands}};
        copy_box(values + first * to.band, corner + reader->bands[first] * from.band,
                 orders[cube->interleave], type_bytes(cube->type), copy);
    }
}

static void swap_bytes(void *values, int64_t count, int64_t size)
{
    for (int64_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)values)[i] = __builtin_bswap16(((uint16_t *)values)[i]);
    for (int64_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)values)[i] = __builtin_bswap32(((uint32_t *)values)[i]);
    for (int64_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)values)[i] = __builtin_bswap64(((uint64_t *)values)[i]);
}

static Strides dense_steps(const Cube *cube, Window window, int64_t bands)
{
    const Strides strides = dense_strides(cube->interleave, window, bands);
    const int64_t size = type_bytes(cube->type);
    return (Strides){strides.line * size, strides.sample * size, strides.band * size};
}

static bool read_values(Reader *base, Window window, void *values, Error *error)
{
    const MemoryReader *reader = (const MemoryReader *)base;
    MemoryArray arrays[2];
    if (!find_window(reader->memory, window, arrays, error))
        return false;
    const Cube *cube = &reader->memory->source.cube;
    const Strides to = dense_steps(cube, window, reader->band_count);
    copy_window(reader, arrays[0], window, values, to, copy_row);
    if (arrays[0].swapped)
        swap_bytes(values, window.lines * window.samples * reader->band_count, type_bytes(cube->type));
    if (arrays[1].first && type_is_float(cube->type))
        copy_window(reader, arrays[1], window, values, to, blank_row);
    return true;
}

static bool read_mask(Reader *base, Window window, void *values, Error *error)
{
    const MemoryReader *reader = (const MemoryReader *)base;
    MemoryArray arrays[2];
    if (!find_window(reader->memory, window, arrays, error))
        return false;
    memset(values, 1, (size_t)(window.lines * window.samples));
    if (arrays[1].first)
        copy_window(reader, arrays[1], window, values, (Strides){window.samples, 1, 0}, clear_row);
    return true;
}

static void close_reader(Reader *reader)
{
    free(reader);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const MemorySource *memory = (const MemorySource *)source;
    MemoryReader *reader = malloc(sizeof *reader);
    if (!reader) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    *reader = (MemoryReader){
        {memory->is_mask ? read_mask : read_values, close_reader, NULL}, memory, bands, band_count};
    return &reader->reader;
}

static Reader *refuse_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    (void)bands;
    (void)band_count;
    memory_source_refuse(&source->cube, "this work", error);
    return NULL;
}

bool memory_source_refuse(const Cube *cube, const char *work, Error *error)
{
    return !cube->on_card || FAIL(error, STATUS_OPTIONS,
                                  "%s: lie on gpu:%d, but %s runs only on the host; copy them there first",
                                  cube->path, cube->on_card->card, work);
}

void memory_source_put_on_card(Source *source, CardArray place)
{
    MaskedSource *both = (MaskedSource *)source;
    both->on_card = place;
    both->on_card.first = both->pixels.values.first;
    both->on_card.steps = both->pixels.values.steps;
    source->cube.on_card = &both->on_card;
    source->cube.in_memory = NULL;
    source->open_reader = refuse_reader;
}

Arena *memory_source_arena(Source *source)
{
    return &((MaskedSource *)source)->arena;
}

static void close_source(Source *source)
{
    arena_free(memory_source_arena(source));
    free(source);
}

Interleave memory_interleave(Strides steps)
{
    if (llabs(steps.band) <= llabs(steps.sample))
        return INTERLEAVE_BIP;
    return llabs(steps.band) <= llabs(steps.line) ? INTERLEAVE_BIL : INTERLEAVE_BSQ;
}

static bool lies_as_read(MemoryArray values, const Cube *cube)
{
    const Strides own = values.steps,
                  dense = dense_steps(cube, (Window){0, cube->lines, 0, cube->samples}, cube->bands);
    const bool same_steps =
        (own.line == dense.line || cube->lines == 1) && own.sample == dense.sample && own.band == dense.band;
    return same_steps && !values.swapped && (uintptr_t)values.first % (uintptr_t)type_bytes(cube->type) == 0;
}

Source *memory_source_open_array(MemoryArray values, MemoryArray masked, const Cube *shape, Error *error)
{
    MaskedSource *both = calloc(1, sizeof *both);
    if (!both) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    const Cube cube = {.path = MEMORY_PATH,
                       .name = "memory",
                       .format = MEMORY_FORMAT,
                       .lines = shape->lines,
                       .samples = shape->samples,
                       .bands = shape->bands,
                       .type = shape->type,
                       .interleave = shape->interleave,
                       .scale_factor = 1,
                       .chunk_lines = 1,
                       .chunk_samples = 1};
    both->pixels = (MemorySource){{cube, open_reader, close_source}, values, .masked = masked};
    both->mask = (MemorySource){{cube, open_reader, NULL}, values, masked, .is_mask = true};
    if (!masked.first && lies_as_read(values, &cube))
        both->pixels.source.cube.in_memory = values.first;
    if (masked.first && !type_is_float(cube.type))
        both->pixels.source.cube.nodata.mask = &both->mask.source;
    return &both->pixels.source;
}

void memory_source_borrow_from(Source *source, MemoryLender *lend, void *user)
{
    MaskedSource *both = (MaskedSource *)source;
    both->pixels.lend = both->mask.lend = lend;
    both->pixels.lender = both->mask.lender = user;
    source->cube.sequential = true;
    source->cube.in_memory = NULL;
}

Source *memory_source_open(const void *values, const Cube *shape, Error *error)
{
    const Strides steps = dense_steps(shape, (Window){0, shape->lines, 0, shape->samples}, shape->bands);
    return memory_source_open_array((MemoryArray){values, steps, false}, (MemoryArray){0}, shape, error);
}
