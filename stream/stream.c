#include "stream/stream.h"

#include "base/clock.h"
#include "base/condition.h"
#include "stream/stripes.h"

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
    Screen screen, noise_screen;
    float *raster;
    int64_t next_block; // in round robin
    Pace pace;          // of its last block
    bool warm;          // has done a block, and so is past its page faults
} Worker;

struct Stream {
    Arena arena;
    StreamSetup setup;
    Worker *workers;
    ReadAhead read_ahead;
    bool serial;      // all reads go through worker 0's loader, in order
    bool round_robin; // block i goes to worker i mod n, so that rounding repeats

    Grid grid;
    Stripes stripes;
    int worker_count, started;

    pthread_mutex_t lock; // guards the counts and all below
    pthread_cond_t changed;
    int ended;
    int64_t claimed, limit; // one past the furthest block begun, and past the last to do
    int64_t turn;           // the block that may be read next, if serial
    int64_t pixels_done, pixels_added, unscored, bytes;
    Pace pace; // not yet passed on
    Error error;
};

int64_t stream_bytes(const Selection *selection, const Task *task, const Plan *plan)
{
    const int64_t pixels = plan->block_pixels;
    const int64_t working = STACK_BYTES + screen_bytes(pixels, task->bands, plan->groups) +
                            pixels * task_outputs(task) * (int64_t)sizeof(float);
    const int64_t loaders = selection_is_sequential(selection) ? 1 : plan->workers;
    return max64(loader_bytes(selection, pixels) * loaders + working * plan->workers,
                 selection->layers.aligning_bytes);
}

// Called with the lock held. It wakes those that wait for their turn to read, as that may now never come.
static void stop_workers(Stream *stream)
{
    stream->limit = 0;
    pthread_cond_broadcast(&stream->changed);
}

static void fail(Stream *stream, const Error *error)
{
    pthread_mutex_lock(&stream->lock);
    error_set(&stream->error, error->status, "%s", error->text);
    stop_workers(stream);
    pthread_mutex_unlock(&stream->lock);
}

static void move_pace(Pace *to, Pace *from)
{
    if (to)
        *to = (Pace){to->pixels + from->pixels, to->reading + from->reading, to->adding + from->adding};
    *from = (Pace){0};
}

// The next block of a worker, or -1.
static int64_t claim(Worker *worker)
{
    Stream *stream = worker->stream;
    pthread_mutex_lock(&stream->lock);
    move_pace(&stream->pace, &worker->pace);
    int64_t block = stream->round_robin ? worker->next_block : stream->claimed;
    worker->next_block += stream->worker_count;
    if (block < stream->limit)
        stream->claimed = max64(stream->claimed, block + 1);
    while (stream->serial && stream->turn != block && block < stream->limit)
        pthread_cond_wait(&stream->changed, &stream->lock);
    if (block >= stream->limit)
        block = -1;
    pthread_mutex_unlock(&stream->lock);
    return block;
}

static void pass_turn(Stream *stream)
{
    if (!stream->serial)
        return;
    pthread_mutex_lock(&stream->lock);
    stream->turn++;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
}

// Whether bands that are all live can learn anything more from further pixels.
static bool bands_are_settled(const Selection *selection, const PixelCounts *counts)
{
    if (!selection->settles_bad_bands || !selection->validity.possible)
        return true;
    return counts_marked_bands(counts, BAND_SPOILT) == counts_marked_bands(counts, BAND_BAD);
}

// Counts the block, and returns whether its pixels are valid in every band that is live so far.
static bool count_block(Worker *worker, const Block *block, int64_t bytes)
{
    Stream *stream = worker->stream;
    PixelCounts *counts = stream->setup.counts;
    pthread_mutex_lock(&stream->lock);
    if (bytes)
        counts_merge(counts, &worker->screen.counts);
    const int64_t live_bands = counts_live_bands(counts);
    if (stream->setup.finds_live_bands && live_bands == counts->bands &&
        bands_are_settled(&stream->setup.selection, counts))
        stop_workers(stream);
    stream->bytes += bytes;
    stream->pixels_added += block->live_bands == live_bands ? block->pixel_count : 0;
    stream->pixels_done += block->window.lines * block->window.samples;
    pthread_mutex_unlock(&stream->lock);
    return block->live_bands == live_bands;
}

// A projection has no halo, so its pixels lie in block->window.
static void place_scores(const Worker *worker, const Block *block)
{
    const int64_t outputs = task_outputs(&worker->stream->setup.task);
    const int64_t area = block->window.lines * block->window.samples;
    for (int64_t i = 0; i < block->pixel_count; i++) {
        float *pixel = worker->raster + block_position(block, i);
        for (int64_t output = 0; output < outputs; output++)
            pixel[output * area] = block->scores[i * outputs + output];
    }
}

// The list of local RX takes in the halo, which has no scores and belongs to other blocks.
static void place_local_scores(const Worker *worker, const Block *block)
{
    const Window window = block->window, read = block->read;
    int64_t in_halo = 0, unscored = 0;
    for (int64_t i = 0; i < block->pixel_count; i++) {
        const int64_t position = block_position(block, i);
        const int64_t line = read.line + position / read.samples,
                      sample = read.sample + position % read.samples;
        if (!window_holds(window, line, sample)) {
            in_halo++;
            continue;
        }
        worker->raster[(line - window.line) * window.samples + sample - window.sample] = block->scores[i];
        unscored += isnan(block->scores[i]) != 0;
    }
    pthread_mutex_lock(&worker->stream->lock);
    worker->stream->pixels_added -= in_halo;
    worker->stream->unscored += unscored;
    pthread_mutex_unlock(&worker->stream->lock);
}

static bool write_scores(const Worker *worker, const Block *block, Error *error)
{
    const StreamSetup *setup = &worker->stream->setup;
    const Window window = block->window;
    for (int64_t i = 0, count = task_outputs(&setup->task) * window.lines * window.samples; i < count; i++)
        worker->raster[i] = NAN;
    if (setup->task.kind == TASK_LOCAL_RX)
        place_local_scores(worker, block);
    else
        place_scores(worker, block);
    const Ranking *ranking = setup->selection.ranking;
    if (ranking)
        return ranking->put(ranking, window, worker->raster, worker->screen.groups, error);
    return stripes_write(&worker->stream->stripes, window, worker->raster, error);
}

static Window with_halo(const StreamSetup *setup, Window window)
{
    const Task *task = setup->noise.backend ? &setup->noise.task : &setup->task;
    if (task->kind == TASK_LOCAL_RX)
        return window_sliding_over(window, task->local.windows.outer, setup->selection.bounds);
    return halo_around(task->halo, window, setup->selection.bounds);
}

// Screens the loaded block for pairs of neighbours, before the worker's own screen has changed its groups.
static bool add_noise(Worker *worker, const Slab *slab, Window read, Window owned, Error *error)
{
    Stream *stream = worker->stream;
    const NoiseStream *noise = &stream->setup.noise;
    char *buffer = noise->backend->buffer(noise->backend, worker->index, error);
    if (!buffer)
        return false;
    const int64_t pixels = read.lines * read.samples;
    Slab own = *slab;
    // A device copies only from its own buffers.
    if (noise->backend->offloads)
        own.values =
            memcpy(buffer, slab->values, (size_t)(pixels * slab->bands * type_bytes(noise->task.type)));
    Block block = {.window = owned};
    screen_copy_lines(&worker->noise_screen, &worker->screen, pixels);
    uint32_t *list = (uint32_t *)(buffer + buffer_layout(&noise->task, pixels).pixels);
    screen_block(&worker->noise_screen, &own, read, list, &block);
    pthread_mutex_lock(&stream->lock);
    counts_merge(noise->counts, &worker->noise_screen.counts);
    const bool counts = block.pixel_count && block.live_bands == counts_live_bands(noise->counts);
    pthread_mutex_unlock(&stream->lock);
    return !counts || noise->backend->add(noise->backend, worker->index, &block, error);
}

static bool do_block(Worker *worker, int64_t index, Error *error)
{
    Stream *stream = worker->stream;
    const StreamSetup *setup = &stream->setup;
    const Task *task = &setup->task;
    const double start = clock_seconds();
    Block block = {.window = grid_block(&stream->grid, index)};
    const Window read = with_halo(setup, block.window);
    char *buffer = setup->backend->buffer(setup->backend, worker->index, error);
    bool chosen = false;
    Loader *loader = stream->serial ? &stream->workers[0].loader : &worker->loader;
    if (!buffer || !loader_read(loader, read, &worker->screen, buffer, &chosen, error))
        return false;
    pass_turn(stream);

    const int64_t pixels = chosen ? read.lines * read.samples : 0;
    if (chosen) {
        const BufferLayout layout = buffer_layout(task, pixels);
        const Slab slab = {buffer, setup->selection.source->cube.interleave, read.lines, read.samples,
                           task->bands};
        if (setup->noise.backend && !add_noise(worker, &slab, read, block.window, error))
            return false;
        screen_block(&worker->screen, &slab, read, (uint32_t *)(buffer + layout.pixels), &block);
        block.scores = (float *)(buffer + layout.scores);
    }
    if (!count_block(worker, &block, pixels * task->bands * type_bytes(task->type)) ||
        setup->finds_live_bands)
        block.pixel_count = 0;
    const double screened = clock_seconds();
    if (block.pixel_count && !setup->backend->add(setup->backend, worker->index, &block, error))
        return false;
    if (worker->warm)
        worker->pace = (Pace){(double)(block.window.lines * block.window.samples),
                              (screened - start) / stream->worker_count,
                              (clock_seconds() - screened) / stream->worker_count};
    worker->warm = true;
    return !task_has_scores(task) || write_scores(worker, &block, error);
}

static bool allocate(Worker *worker, Error *error)
{
    const StreamSetup *setup = &worker->stream->setup;
    const Selection *selection = &setup->selection;
    if (worker->raster)
        return true;
    if (!screen_init(&worker->screen, selection, &setup->task, setup->plan.block_pixels, &worker->arena,
                     error))
        return false;
    if (setup->noise.backend && !screen_init(&worker->noise_screen, selection, &setup->noise.task,
                                             setup->plan.block_pixels, &worker->arena, error))
        return false;
    worker->noise_screen.probe.search = (FillSearch){0};
    worker->raster = arena_alloc(&worker->arena, setup->plan.block_pixels * task_outputs(&setup->task),
                                 sizeof(float), error);
    return worker->raster;
}

static void *work(void *argument)
{
    Worker *worker = argument;
    Stream *stream = worker->stream;
    Error error = {0};
    bool ok = allocate(worker, &error);
    while (ok) {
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
    return NULL;
}

// The first place at or after `blocks` where the stream can stop: the end of a row, and of a stripe.
static int64_t next_stop(const Stream *stream, int64_t blocks)
{
    return round_up(blocks, stream->grid.columns * max64(1, stream->setup.plan.stripe_rows));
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
        stream->limit = min64(stream->limit, next_stop(stream, stream->claimed));
    if (verdict == VERDICT_CANCEL) {
        error_set(&stream->error, STATUS_CANCELLED, "stopped before the end");
        stop_workers(stream);
    }
    return verdict;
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
static void start_workers(Stream *stream)
{
    for (Worker *worker = stream->workers; worker < stream->workers + stream->worker_count; worker++) {
        worker->next_block = worker->index;
        const int refusal = pthread_create(&worker->thread, NULL, work, worker);
        if (refusal) {
            Error error = {0};
            error_set(&error, STATUS_MEMORY, "cannot start a thread: %s; give fewer --threads",
                      strerror(refusal));
            fail(stream, &error);
            return;
        }
        stream->started++;
    }
}

bool stream_run(Stream *stream, Window window, int64_t max_blocks, Streamed *streamed, Error *error)
{
    const Grid grid = grid_of(window, &stream->setup.selection.source->cube, &stream->setup.plan);
    stream->grid = grid;
    stripes_begin(&stream->stripes, grid);
    stream->read_ahead.window = window;
    stream->limit = min64(grid.rows, max64(1, max_blocks / grid.columns)) * grid.columns;
    stream->limit = min64(next_stop(stream, stream->limit), grid.rows * grid.columns);
    stream->worker_count = (int)min64(stream->setup.plan.workers, stream->limit);
    stream->claimed = stream->turn = stream->pixels_done = stream->pixels_added = stream->bytes = 0;
    stream->unscored = 0;
    stream->started = stream->ended = 0;
    start_workers(stream);
    watch(stream);
    for (int i = 0; i < stream->started; i++)
        pthread_join(stream->workers[i].thread, NULL);

    move_pace(stream->setup.pace, &stream->pace);
    *streamed = (Streamed){grid_line(&grid, stream->limit / grid.columns) - window.line, stream->bytes,
                           stream->pixels_added, stream->unscored};
    return !stream->error.status || FAIL(error, stream->error.status, "%s", stream->error.text);
}

Stream *stream_open(const StreamSetup *setup, Error *error)
{
    Arena arena = {0};
    Stream *stream = arena_alloc(&arena, 1, sizeof *stream, error);
    Worker *workers = arena_alloc(&arena, setup->plan.workers, sizeof *workers, error);
    if (!stream || !workers ||
        !stripes_init(&stream->stripes, setup->sink, &setup->plan, setup->selection.bounds,
                      task_outputs(&setup->task), &arena, error)) {
        arena_free(&arena);
        return NULL;
    }
    stream->arena = arena;
    stream->setup = *setup;
    stream->workers = workers;
    stream->serial = selection_is_sequential(&setup->selection);
    stream->round_robin = setup->backend->repeatable && !task_has_scores(&setup->task) &&
                          setup->task.arithmetic != ARITHMETIC_EXACT;
    for (int i = 0; i < setup->plan.workers; i++)
        workers[i] = (Worker){.stream = stream,
                              .index = i,
                              .loader = loader_of(&stream->setup.selection, setup->task.bands,
                                                  setup->plan.block_pixels, &stream->read_ahead)};
    condition_init(&stream->changed);
    pthread_mutex_init(&stream->lock, NULL);
    return stream;
}

void stream_close(Stream *stream)
{
    if (!stream)
        return;
    for (int i = 0; i < stream->setup.plan.workers; i++) {
        loader_close(&stream->workers[i].loader);
        arena_free(&stream->workers[i].arena);
    }
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    arena_free(&stream->arena);
}
