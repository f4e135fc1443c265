// Shares workers among cards, and turns faults into messages.
#include "gpu/gpu.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "gpu/card.h"
#include "gpu/card_array.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A block is large enough to hide the calls to CUDA, and small enough to stay in the host's cache. A
// projection makes more calls for a block, so its blocks are larger.
#define BLOCK_BYTES (2 * MIB)
#define PROJECTED_BLOCK_BYTES (11 * MIB / 2)
#define ARRAY_BLOCK_BYTES (128 * MIB) // of an array on the card; enough for launches that fill a large one
#define FIRST_INT8_ARCHITECTURE 61    // sm_61
#define SPIN_SECONDS 2e-4
#define BLAS_BYTES (80 * MIB) // a handle's workspace, and the kernels that it loads
#define DEVICE_PAGE (2 * MIB)
#define FREE_MARGIN (32 * MIB) // left to the display and to other programs

// Several workers feed one card.
typedef struct {
    Card card;
    pthread_mutex_t lock;
} SharedCard;

typedef struct {
    int buffer_index;       // the buffer that it reads into
    LineRange in_buffer[2]; // guarded by its card's lock
} WorkerBuffers;

typedef struct {
    Backend backend;
    const DeviceCalls *calls;
    GpuSettings settings;
    char name[8 + 12 * MAX_CARDS];
    char caveat[400];
    SharedCard cards[MAX_CARDS];

    Arena arena;
    WorkerBuffers *workers;
    int worker_count, cards_used;
    Moments *totals;

    pthread_mutex_t lock;
    Error first_failure; // any later ones follow from it
} Gpu;

static SharedCard *card_of(Gpu *gpu, int worker)
{
    return &gpu->cards[worker % gpu->cards_used];
}

// The worker's current buffer, among those of its card.
static int buffer_number(Gpu *gpu, int worker)
{
    return card_of(gpu, worker)->card.layout.worker_buffers * (worker / gpu->cards_used) +
           gpu->workers[worker].buffer_index;
}

// Called with the card's lock held, or when no worker runs.
static bool report(Gpu *gpu, SharedCard *shared, const Fault *fault, Error *error)
{
    LineRange lines = {0};
    for (int bank = 0; bank < BANKS; bank++)
        lines = lines_with(lines, shared->card.banks[bank].lines);
    for (int i = 0; i < gpu->worker_count; i++)
        for (int j = 0; j < 2 && card_of(gpu, i) == shared; j++)
            lines = lines_with(lines, gpu->workers[i].in_buffer[j]);
    char in_flight[80] = "";
    if (lines.last)
        snprintf(in_flight, sizeof in_flight, ", with lines ⟨%" PRId64 "-%" PRId64 "⟩ in flight", lines.first,
                 lines.last);
    pthread_mutex_lock(&gpu->lock);
    error_set(&gpu->first_failure, STATUS_GPU, "gpu:%d failed at or before %s%s: %s; %s", shared->card.index,
              shared->card.channel.doing, in_flight, fault->text, fault_advice(fault->kind));
    error_set(error, STATUS_GPU, "%s", gpu->first_failure.text);
    pthread_mutex_unlock(&gpu->lock);
    return false;
}

static bool supports(const Backend *backend, const Task *task)
{
    (void)backend;
    return task_runs_on_gpu(task->kind);
}

static int64_t best_pixels(const Backend *backend, const Task *task)
{
    (void)backend;
    if (task->on_card)
        return min64(1 << 19, ARRAY_BLOCK_BYTES / (task->bands * type_bytes(task->type)));
    const int64_t bytes = task->kind == TASK_PROJECT ? PROJECTED_BLOCK_BYTES : BLOCK_BYTES;
    return max64(1024, min64(1 << 17, bytes / (task->bands * type_bytes(task->type))));
}

// How often the most repeated card is listed.
static int64_t most_repeats(const GpuSettings *settings)
{
    int64_t most = 0;
    for (int i = 0; i < settings->card_count; i++) {
        int repeats = 0;
        for (int j = 0; j < settings->card_count; j++)
            repeats += settings->cards[i] == settings->cards[j];
        most = max64(most, repeats);
    }
    return most;
}

static bool mixes_groups(const Backend *backend, const Task *task)
{
    return route_mixes_groups(route_of(backend, task), task);
}

// Workers are dealt to the cards in turn.
static int workers_of_card(int workers, int cards, int index)
{
    return (int)divide_up(workers - index, cards);
}

static Footprint footprint(const Backend *backend, const Task *task, const Plan *plan)
{
    const GpuSettings *settings = &((const Gpu *)backend)->settings;
    const CardLayout layout = layout_of(route_of(backend, task), task, plan);
    Footprint bytes = {.device = (BLAS_BYTES + round_up(layout.end, DEVICE_PAGE)) * most_repeats(settings)};
    const int cards = (int)min64(settings->card_count, plan->workers);
    for (int i = 0; i < cards; i++)
        bytes.host += card_host_bytes(&layout, workers_of_card(plan->workers, cards, i));
    return bytes;
}

static const char *route(const Backend *backend, const Task *task)
{
    const Plan any = {.block_pixels = 1, .groups = 1};
    return layout_of(route_of(backend, task), task, &any).traits.name;
}

// STATUS_MEMORY makes the caller plan again, which a change of route needs too.
static bool fail_to_open(Gpu *gpu, SharedCard *shared, Error *error)
{
    const Card *card = &shared->card;
    if (card->channel.fault.kind == FAULT_MEMORY)
        return FAIL(error, STATUS_MEMORY, "gpu:%d could not allocate device memory (%s)", card->index,
                    card->channel.fault.text);
    if (card->channel.fault.kind != FAULT_NO_INT8)
        return report(gpu, shared, &card->channel.fault, error);
    gpu->backend.exact_in_fp64 = true;
    gpu->backend.float32_in_int8 = false;
    return FAIL(error, STATUS_MEMORY, "gpu:%d refuses int8 (%s), so it takes the FP64 route", card->index,
                card->channel.fault.text);
}

static bool open_gpu(Backend *backend, const Task *task, const Plan *plan, Error *error)
{
    Gpu *gpu = (Gpu *)backend;
    const CardLayout layout = layout_of(route_of(backend, task), task, plan);
    gpu->cards_used = (int)min64(gpu->settings.card_count, plan->workers);
    gpu->workers = arena_alloc(&gpu->arena, plan->workers, sizeof *gpu->workers, error);
    if (!gpu->workers)
        return false;
    gpu->worker_count = plan->workers;
    for (int i = 0; i < gpu->cards_used; i++) {
        SharedCard *shared = &gpu->cards[i];
        const int workers = workers_of_card(plan->workers, gpu->cards_used, i);
        if (!card_reserve(&shared->card, &layout, plan->groups, workers, &gpu->arena, error))
            return false;
        if (!card_open(&shared->card))
            return fail_to_open(gpu, shared, error);
        if (!shared->card.pinned) {
            snprintf(gpu->caveat, sizeof gpu->caveat,
                     "gpu:%d could not pin host memory (%s), so copies to it are slower", shared->card.index,
                     shared->card.pin_refusal.text);
            backend->caveat = gpu->caveat;
        }
    }
    return true;
}

static bool begin(Backend *backend, Moments *totals, const Projection *projections, int64_t groups,
                  Error *error)
{
    Gpu *gpu = (Gpu *)backend;
    gpu->totals = totals;
    backend->longest_launch_ms = 0;
    for (int i = 0; i < gpu->worker_count; i++)
        gpu->workers[i] = (WorkerBuffers){0};
    for (SharedCard *shared = gpu->cards; shared < gpu->cards + gpu->cards_used; shared++)
        if (!card_begin(&shared->card, projections, groups))
            return report(gpu, shared, &shared->card.channel.fault, error);
    return true;
}

static bool wait_for_buffer(Gpu *gpu, int worker, Error *error)
{
    SharedCard *shared = card_of(gpu, worker);
    Fault fault;
    if (gpu->calls->wait(shared->card.channel.device, FIRST_BUFFER_EVENT + buffer_number(gpu, worker),
                         &fault))
        return true;
    pthread_mutex_lock(&shared->lock);
    report(gpu, shared, &fault, error);
    pthread_mutex_unlock(&shared->lock);
    return false;
}

static void *buffer(Backend *backend, int worker, Error *error)
{
    Gpu *gpu = (Gpu *)backend;
    const SharedCard *shared = card_of(gpu, worker);
    gpu->workers[worker].buffer_index =
        (gpu->workers[worker].buffer_index + 1) % shared->card.layout.worker_buffers;
    if (!wait_for_buffer(gpu, worker, error))
        return NULL;
    return shared->card.buffers + buffer_number(gpu, worker) * shared->card.layout.buffer_bytes;
}

// Waking a thread takes longer than queueing a block does, so a worker spins for a while before it sleeps.
static void lock_card(SharedCard *shared)
{
    for (const double end = clock_seconds() + SPIN_SECONDS; clock_seconds() < end;) {
        if (pthread_mutex_trylock(&shared->lock) == 0)
            return;
        for (int i = 0; i < 16; i++)
            spin_pause();
    }
    pthread_mutex_lock(&shared->lock);
}

static const void *inspect(Backend *backend, int worker, const Inspection *inspection)
{
    Gpu *gpu = (Gpu *)backend;
    SharedCard *shared = gpu->cards;
    Channel *channel = &shared->card.channel;
    const CardLayout *layout = &shared->card.layout;
    const int event = FIRST_BUFFER_EVENT + gpu->worker_count * layout->worker_buffers + worker;
    char *room = shared->card.inspections + worker * layout->inspection.end;
    lock_card(shared);
    void *answer = card_inspect(&shared->card.launcher, worker, room, inspection, event);
    const bool queued = !channel->failed;
    pthread_mutex_unlock(&shared->lock);
    Fault fault = {0};
    if (queued && gpu->calls->wait(channel->device, event, &fault))
        return answer;
    pthread_mutex_lock(&shared->lock);
    channel_fail(channel, &fault);
    pthread_mutex_unlock(&shared->lock);
    memset(room, 0, (size_t)layout->inspection.end);
    return answer;
}

static bool add(Backend *backend, int worker, const Block *block, Error *error)
{
    Gpu *gpu = (Gpu *)backend;
    SharedCard *shared = card_of(gpu, worker);
    card_tag_pixels(&shared->card, block);
    lock_card(shared);
    gpu->workers[worker].in_buffer[gpu->workers[worker].buffer_index] = lines_of(block->window);
    const int event = FIRST_BUFFER_EVENT + buffer_number(gpu, worker);
    const bool ok =
        card_add(&shared->card, block, event) || report(gpu, shared, &shared->card.channel.fault, error);
    pthread_mutex_unlock(&shared->lock);
    if (ok && is_projection(shared->card.layout.step.route))
        return wait_for_buffer(gpu, worker, error); // which then holds the scores
    return ok;
}

static bool flush(Backend *backend, Error *error)
{
    Gpu *gpu = (Gpu *)backend;
    for (SharedCard *shared = gpu->cards; shared < gpu->cards + gpu->cards_used; shared++) {
        Card *card = &shared->card;
        if (!card_flush(card, gpu->totals))
            return report(gpu, shared, &card->channel.fault, error);
        const int64_t taken = max64(card->free_at_start - card->free_at_flush, card->layout.end);
        backend->device_taken = max64(backend->device_taken, taken);
        backend->longest_launch_ms = fmax(backend->longest_launch_ms, card->launcher.pacer.longest_ms);
    }
    return true;
}

static void close_gpu(Backend *backend)
{
    Gpu *gpu = (Gpu *)backend;
    for (SharedCard *shared = gpu->cards; shared < gpu->cards + gpu->cards_used; shared++)
        card_close(&shared->card);
    gpu->cards_used = gpu->worker_count = 0;
    backend->device_taken = 0;
    backend->caveat = NULL;
    arena_free(&gpu->arena);
}

static void destroy(Backend *backend)
{
    Gpu *gpu = (Gpu *)backend;
    for (SharedCard *shared = gpu->cards; shared < gpu->cards + MAX_CARDS; shared++) {
        if (shared->card.channel.device)
            gpu->calls->close(shared->card.channel.device);
        pthread_mutex_destroy(&shared->lock);
    }
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

static bool start_cards(Gpu *gpu, Error *error)
{
    int present = 0, used = 0;
    if (!gpu_count(gpu->calls, &present, error))
        return false;
    gpu->backend.device_free = INT64_MAX;
    for (int i = 0; i < gpu->settings.card_count; i++) {
        SharedCard *shared = &gpu->cards[i];
        const int index = gpu->settings.cards[i];
        if (index >= present)
            return FAIL(error, STATUS_GPU, "there is no gpu:%d, as this machine has %d; see `hsicov devices`",
                        index, present);
        used += snprintf(gpu->name + used, sizeof gpu->name - (size_t)used, "%s%d", i ? "," : "gpu:", index);
        if (!card_start(&shared->card, gpu->calls, index, gpu->settings.max_launch_ms))
            return report(gpu, shared, &shared->card.channel.fault, error);
        gpu->backend.device_free =
            min64(gpu->backend.device_free, max64(1, shared->card.free_at_start - FREE_MARGIN));
        DeviceFacts facts;
        if (!gpu_describe(gpu->calls, index, &facts, error))
            return false;
        gpu->backend.slow_fp64 |= facts.fp64_ratio >= SLOW_FP64_RATIO;
        gpu->backend.exact_in_fp64 |= 10 * facts.major + facts.minor < FIRST_INT8_ARCHITECTURE;
        gpu->backend.link_rate = fmax(gpu->backend.link_rate, gpu_link_rate(&facts));
    }
    const bool wants_int8 = gpu->backend.slow_fp64 || gpu->settings.route == ROUTE_CHOICE_INT8;
    gpu->backend.float32_in_int8 = wants_int8 && !gpu->backend.exact_in_fp64;
    return true;
}

Backend *gpu_create(const DeviceCalls *calls, const GpuSettings *settings, Error *error)
{
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    gpu->calls = calls;
    gpu->settings = *settings;
    pthread_mutex_init(&gpu->lock, NULL);
    for (int i = 0; i < MAX_CARDS; i++)
        pthread_mutex_init(&gpu->cards[i].lock, NULL);
    gpu->backend = (Backend){.name = gpu->name,
                             .offloads = true,
                             .exact_in_fp64 = settings->route == ROUTE_CHOICE_FP64,
                             .supports = supports,
                             .best_pixels = best_pixels,
                             .mixes_groups = mixes_groups,
                             .footprint = footprint,
                             .route = route,
                             .open = open_gpu,
                             .begin = begin,
                             .buffer = buffer,
                             .inspect = inspect,
                             .add = add,
                             .flush = flush,
                             .close = close_gpu,
                             .destroy = destroy};
    if (start_cards(gpu, error))
        return &gpu->backend;
    destroy(&gpu->backend);
    return NULL;
}
