#include "stream/stream.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/visit.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#define WATCH_NANOSECONDS 10000000
#define STACK_BYTES (256 * KIB) // what a worker touches of its stack

typedef struct {
    Stream *stream;
    int index;
    pthread_t thread;
    Arena arena;
    Loader loader;
    Screen screens[MOST_WORKS];
    CardSlab on_card;
    char *buffer;       // for a first work whose back end has none
    int64_t next_block; // in round robin
    bool warm;          // has done a block, and so is past its page faults
} Worker;

struct Stream {
    Arena arena;
    StreamSetup setup;
    Visit *visit; // of the thread that runs it
    Worker *workers;
    ReadAhead read_ahead;
    bool serial;      // all reads go through worker 0's loader, in order
    bool round_robin; // block i goes to worker i mod n, so that rounding repeats
    Grid grid;
    int worker_count, started;
    bool caller_works; // as worker 0, since starting a thread takes as long as a small array does
    double next_look;  // when it is to ask the watcher again
    atomic_bool abandoned;

    pthread_mutex_t lock; // guards the counts and all below
    pthread_cond_t changed;
    int ended;
    int64_t claimed, limit; // one past the furthest block begun, and past the last to do
    int64_t next_read;      // the block that may be read next, if serial
    bool has_enough;
    int64_t pixels_done, bytes;
    Pace pace; // not yet passed on
    Error error;
};

int64_t stream_bytes(const Selection *selection, Works works, const Plan *plan)
{
    const int64_t pixels = plan->block_pixels;
    int64_t working = STACK_BYTES;
    for (int i = 0; i < works.count; i++) {
        const Work *work = works.items[i];
        working += screen_bytes(pixels, work->task.bands, plan->groups) + work->worker_bytes +
                   pixels * work->pixel_bytes;
    }
    const int64_t loaders = selection_is_sequential(selection) ? 1 : plan->workers;
    return max64(loader_bytes(selection, pixels) * loaders + working * plan->workers,
                 selection->layers.aligning_bytes);
}

// Called with the lock held. It wakes the workers that wait to read, as the block before theirs may now never
// be read.
static void stop_workers(Stream *stream)
{
    stream->limit = 0;
    pthread_cond_broadcast(&stream->changed);
}

static void fail(Stream *stream, const Error *error)
{
    pthread_mutex_lock(&stream->lock);
    error_set(&stream->error, error->status, "%s", error->text);
    stream->abandoned = true;
    stop_workers(stream);
    pthread_mutex_unlock(&stream->lock);
}

static void move_pace(Pace *to, Pace *from)
{
    if (to)
        *to = (Pace){to->pixels + from->pixels, to->reading + from->reading, to->adding + from->adding};
    *from = (Pace){0};
}

// Returns a worker's next block, or -1 if none is left.
static int64_t claim(Worker *worker)
{
    Stream *stream = worker->stream;
    pthread_mutex_lock(&stream->lock);
    int64_t block = stream->round_robin ? worker->next_block : stream->claimed;
    worker->next_block += stream->worker_count;
    if (block < stream->limit)
        stream->claimed = max64(stream->claimed, block + 1);
    while (stream->serial && stream->next_read != block && block < stream->limit)
        pthread_cond_wait(&stream->changed, &stream->lock);
    if (block >= stream->limit)
        block = -1;
    pthread_mutex_unlock(&stream->lock);
    return block;
}

static void allow_next_read(Stream *stream)
{
    if (!stream->serial)
        return;
    pthread_mutex_lock(&stream->lock);
    stream->next_read++;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

// Adds the block to the work's counts, and returns whether its pixels are valid in every band that is live so
// far.
static bool count_block(Stream *stream, Work *work, const Screen *screen, const Block *block)
{
    pthread_mutex_lock(&stream->lock);
    counts_merge(work->counts, &screen->counts);
    const bool counts = block->live_bands == counts_live_bands(work->counts);
    if (work->has_enough && work->has_enough(work)) {
        stream->has_enough = true;
        stop_workers(stream);
    }
    pthread_mutex_unlock(&stream->lock);
    return counts;
}

// A block as the loader leaves it, in the first work's buffer.
typedef struct {
    Window window, read;
    char *buffer;
    const char *values; // NULL if no pixel is chosen
} LoadedBlock;

static char *buffer_for(const Worker *worker, const Work *work, Error *error)
{
    Backend *backend = work->backend;
    return backend->buffer ? backend->buffer(backend, worker->index, error) : worker->buffer;
}

static void screen_on_card(Worker *worker, Window read)
{
    const StreamSetup *setup = &worker->stream->setup;
    const Cube *cube = &setup->selection.source->cube;
    const Work *work = setup->works.items[0];
    const Screen *screen = worker->screens;
    const CardWindow where = {cube->on_card, read,
                              work->task.bands < cube->bands ? setup->selection.bands : NULL};
    worker->on_card = (CardSlab){work->backend, worker->index, .where = where};
    BitRange likely;
    card_slab_by_pixel(&worker->on_card, fill_probe_search(&screen->probe, &screen->validity, &likely),
                       work->task.bands, screen->invalid);
}

static bool load(Worker *worker, int64_t index, LoadedBlock *loaded, Error *error)
{
    Stream *stream = worker->stream;
    const Works works = stream->setup.works;
    loaded->read = loaded->window = grid_block(&stream->grid, index);
    for (int i = 0; i < works.count; i++)
        loaded->read = window_union(
            loaded->read, task_reads(&works.items[i]->task, loaded->window, stream->setup.selection.bounds));
    loaded->buffer = buffer_for(worker, works.items[0], error);
    Loader *loader = stream->serial ? &stream->workers[0].loader : &worker->loader;
    if (!loaded->buffer || !loader_read(loader, loaded->read, worker->screens, loaded->buffer,
                                        !works.items[0]->backend->offloads, &loaded->values, error))
        return false;
    allow_next_read(stream);
    if (loaded->values && works.items[0]->task.on_card)
        screen_on_card(worker, loaded->read);
    return true;
}

// Lists the pixels that count for the `index`th work, in that work's own buffer.
static bool screen_for(Worker *worker, int index, const LoadedBlock *loaded, Block *block, Error *error)
{
    const StreamSetup *setup = &worker->stream->setup;
    Work *work = setup->works.items[index];
    Screen *screen = &worker->screens[index];
    const Window read = loaded->read;
    const int64_t pixels = read.lines * read.samples;
    Slab slab = {loaded->values,   setup->selection.source->cube.interleave,    read.lines, read.samples,
                 work->task.bands, work->task.on_card ? &worker->on_card : NULL};
    char *buffer = index ? buffer_for(worker, work, error) : loaded->buffer;
    if (!buffer)
        return false;
    if (index)
        screen_copy_lines(screen, worker->screens, pixels);
    // A device copies only from its own buffers.
    if (work->task.on_card)
        slab.values = buffer;
    else if (index && work->backend->offloads)
        slab.values =
            memcpy(buffer, slab.values, (size_t)(pixels * slab.bands * type_bytes(work->task.type)));
    const BufferLayout layout = buffer_layout(&work->task, pixels);
    screen_block(screen, &slab, read, (uint32_t *)(buffer + layout.pixels), block);
    block->scores = (float *)(buffer + layout.scores);
    block->abandoned = &worker->stream->abandoned;
    block->on_card = worker->on_card.where;
    if (!count_block(worker->stream, work, screen, block))
        block->pixel_count = 0;
    return true;
}

static void note_block(Worker *worker, const LoadedBlock *loaded, double seconds, double adding)
{
    Stream *stream = worker->stream;
    const Task *task = &stream->setup.works.items[0]->task;
    const int64_t pixels = loaded->window.lines * loaded->window.samples;
    pthread_mutex_lock(&stream->lock);
    stream->pixels_done += pixels;
    if (loaded->values)
        stream->bytes += loaded->read.lines * loaded->read.samples * task->bands * type_bytes(task->type);
    if (worker->warm)
        move_pace(&stream->pace, &(Pace){(double)pixels, (seconds - adding) / stream->worker_count,
                                         adding / stream->worker_count});
    pthread_mutex_unlock(&stream->lock);
    worker->warm = true;
}

static bool do_block(Worker *worker, int64_t index, Error *error)
{
    const Works works = worker->stream->setup.works;
    const double start = clock_seconds();
    LoadedBlock loaded;
    if (!load(worker, index, &loaded, error))
        return false;
    double adding = 0;
    // The first work comes last, as its screen changes the groups that the others copy.
    for (int i = works.count - 1; i >= 0; i--) {
        Work *work = works.items[i];
        Block block = {.window = loaded.window};
        if (loaded.values && !screen_for(worker, i, &loaded, &block, error))
            return false;
        const double screened = clock_seconds();
        if (work->take && !work->take(work, worker->index, &block, worker->screens[i].groups, error))
            return false;
        adding += clock_seconds() - screened;
    }
    note_block(worker, &loaded, clock_seconds() - start, adding);
    return true;
}

// Each worker allocates on its own thread, the first time that it runs.
static bool allocate(Worker *worker, Error *error)
{
    const StreamSetup *setup = &worker->stream->setup;
    const int64_t pixels = setup->plan.block_pixels;
    if (worker->screens->groups)
        return true;
    for (int i = 0; i < setup->works.count; i++) {
        if (!screen_init(&worker->screens[i], &setup->selection, &setup->works.items[i]->task, pixels,
                         &worker->arena, error))
            return false;
        if (i)
            worker->screens[i].probe.search = (FillSearch){0}; // the first screen looks at the same values
    }
    const Work *first = setup->works.items[0];
    if (!first->backend->buffer)
        worker->buffer = arena_alloc(&worker->arena, buffer_layout(&first->task, pixels).end, 1, error);
    return !error->status;
}

// Called with the lock held.
static Verdict look(Stream *stream)
{
    const Watcher watcher = stream->setup.watcher;
    const int64_t done = stream->pixels_done;
    move_pace(stream->setup.pace, &stream->pace);
    pthread_mutex_unlock(&stream->lock);
    const Verdict verdict = watcher.look ? watcher.look(watcher.user, done) : VERDICT_GO_ON;
    pthread_mutex_lock(&stream->lock);
    if (verdict == VERDICT_PAUSE)
        stream->limit = min64(stream->limit, round_up(stream->claimed, stream->grid.columns));
    if (verdict == VERDICT_CANCEL) {
        error_set(&stream->error, STATUS_CANCELLED, "stopped before the end");
        stream->abandoned = true;
        stop_workers(stream);
    }
    return verdict;
}

static void look_between_blocks(Stream *stream)
{
    const double now = clock_seconds();
    if (now < stream->next_look)
        return;
    pthread_mutex_lock(&stream->lock);
    stream->next_look = look(stream) == VERDICT_GO_ON ? now + 1e-9 * WATCH_NANOSECONDS : INFINITY;
    pthread_mutex_unlock(&stream->lock);
}

static void *run_worker(void *argument)
{
    Worker *worker = argument;
    Stream *stream = worker->stream;
    Visit *before = visit_enter(stream->visit);
    Error error = {0};
    bool ok = allocate(worker, &error);
    while (ok) {
        if (stream->caller_works && worker->index == 0)
            look_between_blocks(stream);
        const int64_t block = claim(worker);
        if (block < 0)
            break;
        ok = do_block(worker, block, &error);
    }
    if (!ok)
        fail(stream, &error);
    pthread_mutex_lock(&stream->lock);
    if (++stream->ended == stream->worker_count || stream->error.status)
        pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    visit_enter(before);
    return NULL;
}

// Returns when the workers are done, or have been told to stop.
static void watch(Stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    while (look(stream) == VERDICT_GO_ON) {
        const struct timespec until = condition_deadline(WATCH_NANOSECONDS);
        while (stream->ended < stream->started &&
               pthread_cond_timedwait(&stream->changed, &stream->lock, &until) == 0)
            continue;
        if (stream->ended == stream->started)
            break;
    }
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

// No worker waits for the others to start, as starting them all can take as long as a small cube does.
static void start_workers(Stream *stream, int64_t first)
{
    for (Worker *worker = stream->workers; worker < stream->workers + stream->worker_count; worker++) {
        worker->next_block = first + worker->index;
        const int refusal = stream->caller_works && worker->index == 0
                                ? 0
                                : pthread_create(&worker->thread, NULL, run_worker, worker);
        if (refusal) {
            Error error = {0};
            error_set(&error, STATUS_MEMORY, "cannot start a thread: %s; give fewer ⟦--threads⟧",
                      strerror(refusal));
            fail(stream, &error);
            return;
        }
        stream->started++;
    }
}

bool stream_run(Stream *stream, int64_t max_blocks, Streamed *streamed, Error *error)
{
    const Grid *grid = &stream->grid;
    const int64_t first = stream->limit, first_row = first / grid->columns;
    stream->limit += min64(grid->rows - first_row, max64(1, max_blocks / grid->columns)) * grid->columns;
    stream->worker_count = (int)min64(stream->setup.plan.workers, stream->limit - first);
    stream->claimed = stream->next_read = first;
    stream->pixels_done = stream->bytes = stream->started = stream->ended = 0;
    stream->visit = visit_current();
    start_workers(stream, first);
    stream->next_look = 0;
    if (stream->caller_works)
        run_worker(stream->workers);
    else
        watch(stream);
    for (int i = stream->caller_works; i < stream->started; i++)
        pthread_join(stream->workers[i].thread, NULL);
    if (stream->error.status)
        return FAIL(error, stream->error.status, "%s", stream->error.text);

    move_pace(stream->setup.pace, &stream->pace);
    const int64_t end_row = stream->has_enough ? grid->rows : stream->limit / grid->columns;
    *streamed = (Streamed){grid_line(grid, end_row) - grid_line(grid, first_row), stream->bytes};
    for (int i = 0; i < stream->setup.works.count; i++) {
        Work *work = stream->setup.works.items[i];
        if (work->flush && !work->flush(work, error))
            return false;
    }
    return true;
}

static bool begin_works(Stream *stream, Error *error)
{
    const StreamSetup *setup = &stream->setup;
    const WorkStart start = {&setup->plan, stream->grid, setup->selection.layers.groups};
    for (int i = 0; i < setup->works.count; i++) {
        Work *work = setup->works.items[i];
        stream->round_robin |= work->keeps_order && work->backend->repeatable;
        if (work->begin && !work->begin(work, start, error))
            return false;
    }
    return true;
}

Stream *stream_open(const StreamSetup *setup, Error *error)
{
    Arena arena = {0};
    Stream *stream = arena_alloc(&arena, 1, sizeof *stream, error);
    Worker *workers = arena_alloc(&arena, setup->plan.workers, sizeof *workers, error);
    if (!stream || !workers) {
        arena_free(&arena);
        return NULL;
    }
    stream->arena = arena;
    stream->setup = *setup;
    stream->workers = workers;
    stream->serial = selection_is_sequential(&setup->selection);
    // A file may stall, and a block of local RX may take seconds, so the caller then only watches.
    stream->caller_works = selection_is_in_memory(&setup->selection) && !setup->works.items[0]->task.tile;
    stream->grid = grid_of(setup->window, &setup->selection.source->cube, &setup->plan);
    stream->read_ahead.window = setup->window;
    for (int i = 0; i < setup->plan.workers; i++)
        workers[i] = (Worker){.stream = stream,
                              .index = i,
                              .loader = loader_of(&stream->setup.selection, setup->works.items[0]->task.bands,
                                                  setup->plan.block_pixels, &stream->read_ahead)};
    condition_init(&stream->changed);
    pthread_mutex_init(&stream->lock, NULL);
    if (begin_works(stream, error))
        return stream;
    stream_close(stream);
    return NULL;
}

void stream_close(Stream *stream)
{
    if (!stream)
        return;
    for (int i = 0; i < stream->setup.plan.workers; i++) {
        loader_close(&stream->workers[i].loader);
        arena_free(&stream->workers[i].arena);
    }
    for (int i = 0; i < stream->setup.works.count; i++) {
        Work *work = stream->setup.works.items[i];
        if (work->end)
            work->end(work);
    }
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    arena_free(&stream->arena);
}
