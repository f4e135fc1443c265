#include "engine/pass/devices.h"

#include "base/blas_room.h"
#include "base/clock.h"
#include "base/machine.h"
#include "core/memory_source.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RETREATS = 14 };

_Static_assert((int)MAX_GPUS <= (int)MAX_CARDS, "every card that can be named must fit");

Devices devices_of(const Settings *settings, Log log, Ranks ranks)
{
    const int cores = (int)min64(machine_cores(), MAX_THREADS);
    return (Devices){settings, log, ranks, cores,
                     .threads = blas_threads_with_room(settings->threads ? (int)settings->threads : cores)};
}

static GpuSpeed speed_of(const Backend *gpu, const Task *task)
{
    const bool sums_float32 = task->kind != TASK_PROJECT && task->type == TYPE_FLOAT32;
    if (task->arithmetic == ARITHMETIC_DOUBLE && sums_float32 && gpu->float32_in_int8)
        return SPEED_DIGITS;
    const bool uses_fp64 =
        task->arithmetic == ARITHMETIC_EXACT ? gpu->exact_in_fp64 : task->arithmetic == ARITHMETIC_DOUBLE;
    return uses_fp64 && gpu->slow_fp64 ? SPEED_SLOW_FP64 : SPEED_FULL;
}

// Sets `present` to the number of cards, even if the back end then fails.
static Backend *create_gpu(const Devices *devices, int *present, Error *error)
{
    const DeviceCalls *calls = gpu_load(error);
    if (!calls || !gpu_count(calls, present, error))
        return NULL;
    const Settings *settings = devices->settings;
    GpuSettings gpu = {.cards = {devices->ranks.local_rank % *present},
                       .card_count = 1,
                       .max_launch_ms = settings->max_launch_ms,
                       .route = settings->gpu_route};
    const bool all = settings->device.kind == DEVICE_ALL_GPUS;
    const int listed = all ? (int)min64(*present, MAX_CARDS) : settings->device.gpu_count;
    for (int i = 0; i < listed; i++)
        gpu.cards[i] = all ? i : settings->device.gpus[i];
    // The ranks on a machine take one of the listed cards each.
    if (listed && devices->ranks.size > 1)
        gpu.cards[0] = gpu.cards[devices->ranks.local_rank % listed];
    else if (listed)
        gpu.card_count = listed;
    if (devices->on_card) {
        gpu.cards[0] = devices->card;
        gpu.card_count = 1;
    }
    return gpu_create(calls, &gpu, error);
}

bool devices_want_gpu(const Devices *devices, const PlanRequest *request, WorkLeft left)
{
    const Backend *gpu = devices->gpu;
    if (devices->settings->device.kind != DEVICE_AUTO || devices->gpu_lost)
        return false;
    if (!task_runs_on_gpu(plan_task(request)->kind))
        return false;
    DeviceEstimate estimate = {.cpu = devices->cpu, .cores = (int)min64(request->threads, devices->cores)};
    if (left.movable && backends_suit(&devices->open, request->works))
        estimate.pace = devices->pace;
    if (gpu) {
        estimate.gpu = devices->open.backends[0] == gpu ? GPU_OPEN : GPU_STARTED;
        estimate.speed = speed_of(gpu, plan_task(request));
        estimate.link_rate = gpu->link_rate;
    } else if (forecast_favours_gpu(&estimate, request, left)) {
        // Read only when it may matter, as that wakes a sleeping card.
        estimate.link_rate = gpu_fastest_link_rate();
    }
    return forecast_favours_gpu(&estimate, request, left);
}

static bool plan_for(PlanRequest *request, const Backend *backend, Plan *plan, Error *error)
{
    if (!backend->supports(backend, plan_task(request)))
        return FAIL(error, STATUS_OPTIONS, "%s cannot do this work; use ⟦--device auto⟧", backend->name);
    request->available.device = backend->device_free;
    if (plan_make(request, backend, plan, error))
        return true;
    // A card that cannot hold the work counts as failed, so that `auto` moves on to the CPU.
    if (backend->offloads && error->status == STATUS_MEMORY)
        error->status = STATUS_GPU;
    return false;
}

// Timing decides whether `auto` tries the GPU, so no failure here may fail the run.
static bool plan_for_gpu_if_sooner(Devices *devices, PlanRequest *request, WorkLeft left, Plan *plan)
{
    Error refusal = {0};
    int present = 0;
    if (!devices->gpu && devices_want_gpu(devices, request, left))
        devices->gpu = create_gpu(devices, &present, &refusal);
    // Asked again, as the card's speed is known now.
    const bool sooner = devices->gpu && devices_want_gpu(devices, request, left);
    if (sooner && plan_for(request, devices->gpu, plan, &refusal))
        return true;
    if (refusal.status) {
        log_say(&devices->log, present || sooner ? LEVEL_WARNING : LEVEL_DETAIL, "%s; using the CPU",
                refusal.text);
        devices_lose_gpu(devices);
    }
    return false;
}

void devices_give_budgets(const Devices *devices, PlanRequest *request)
{
    request->threads = devices->threads;
    request->budget = (Footprint){devices->settings->memory, devices->settings->gpu_memory};
    request->available.host = machine_memory() / 4 * 3;
}

static KeptKey key_of(const Devices *devices)
{
    return (KeptKey){devices->card, devices->settings->max_launch_ms, devices->settings->gpu_route};
}

void devices_keep(Devices *devices)
{
    if (!devices->on_card || !devices->open.backends[0])
        return;
    kept_put(key_of(devices), &devices->open);
    devices->open = (OpenBackends){0};
    devices->gpu = NULL;
}

// Values that lie on a GPU must be worked on there. So this lets go of a GPU that was started for other
// values or opened for other work, and takes up one that an earlier call has kept for such work.
static bool go_to_values(Devices *devices, const PlanRequest *request, Error *error)
{
    const Cube *cube = &request->selection.source->cube;
    const DeviceChoice *choice = &devices->settings->device;
    for (int i = 0; i < request->works.count; i++)
        request->works.items[i]->task.on_card = cube->on_card;
    if (!cube->on_card && !devices->on_card)
        return true;
    const bool same_card = cube->on_card && devices->on_card && devices->card == cube->on_card->card;
    if (same_card && devices->open.backends[0] && backends_suit(&devices->open, request->works))
        return true;

    devices_keep(devices);
    devices_close_backend(devices);
    backend_free(devices->gpu);
    devices->gpu = NULL;
    devices->on_card = cube->on_card;
    if (!cube->on_card)
        return true;
    devices->card = cube->on_card->card;
    if (choice->kind == DEVICE_CPU ||
        (choice->gpu_count && (choice->gpu_count > 1 || choice->gpus[0] != devices->card)))
        return FAIL(error, STATUS_OPTIONS,
                    "%s: lie on gpu:%d, and are summed there; leave out ⟦--device⟧, or copy them first",
                    cube->path, devices->card);
    if (!task_runs_on_gpu(plan_task(request)->kind))
        return memory_source_refuse(cube, request->works.items[0]->name, error);
    if (kept_take(key_of(devices), request->works, &devices->open))
        devices->gpu = devices->open.backends[0];
    return true;
}

Backend *devices_plan(Devices *devices, PlanRequest *request, WorkLeft left, Plan *plan, Error *error)
{
    const Settings *settings = devices->settings;
    devices_give_budgets(devices, request);
    if (!go_to_values(devices, request, error))
        return NULL;
    if (devices->on_card || device_must_be_gpu(&settings->device)) {
        if (!devices->gpu)
            devices->gpu = create_gpu(devices, &(int){0}, error);
        return devices->gpu && plan_for(request, devices->gpu, plan, error) ? devices->gpu : NULL;
    }
    if (!devices->cpu)
        devices->cpu = cpu_create(settings->cpu_kernel, error);
    if (!devices->cpu)
        return NULL;
    if (plan_for_gpu_if_sooner(devices, request, left, plan))
        return devices->gpu;
    return plan_for(request, devices->cpu, plan, error) ? devices->cpu : NULL;
}

void devices_close_backend(Devices *devices)
{
    if (devices->open.backends[0])
        devices->open.backends[0]->close(devices->open.backends[0]);
    for (int i = 1; i < MOST_WORKS; i++)
        backend_free(devices->open.backends[i]);
    memset(devices->open.backends, 0, sizeof devices->open.backends);
}

static bool open_backends(Devices *devices, Backend *first, Works works, const Plan *plan, Error *error)
{
    for (int i = 0; i < works.count; i++) {
        Backend *backend = first;
        if (i)
            backend = first->offloads ? create_gpu(devices, &(int){0}, error)
                                      : cpu_create(devices->settings->cpu_kernel, error);
        devices->open.backends[i] = backend;
        if (!backend || !backend->open(backend, &works.items[i]->task, plan, error))
            return false;
    }
    return true;
}

static bool can_reuse(const Devices *devices, const Backend *backend, const PlanRequest *request,
                      const Plan *plan)
{
    const Plan *room = &devices->open.capacity;
    const Task *task = plan_task(request);
    if (backend != devices->open.backends[0] || !backends_suit(&devices->open, request->works))
        return false;
    if (task->on_card && request->budget.device && room->device_bytes > request->budget.device)
        return false;
    if (plan->workers > room->workers || plan->block_pixels > room->block_pixels ||
        plan->groups > room->groups)
        return false;
    const int64_t unused =
        backend->footprint(backend, task, room).host - backend->footprint(backend, task, plan).host;
    return plan->host_bytes + unused <=
           (task->on_card && !request->budget.host ? INT64_MAX : room->host_bytes);
}

static bool open_or_retreat(Devices *devices, Backend *backend, PlanRequest request, Plan *plan, Error *error)
{
    for (request.retreats = 1;; request.retreats++) {
        devices_close_backend(devices);

        Error refusal = {0};
        if (open_backends(devices, backend, request.works, plan, &refusal))
            break;
        devices_close_backend(devices);
        const bool last = request.retreats > MOST_RETREATS;
        if (refusal.status != STATUS_MEMORY || (last && !backend->offloads))
            return FAIL(error, refusal.status, "%s", refusal.text);
        if (last)
            return FAIL(error, STATUS_GPU,
                        "%s; the minimum is %" PRId64 "M on the host and %" PRId64 "M on a GPU", refusal.text,
                        divide_up(plan->host_bytes, MIB), divide_up(plan->device_bytes, MIB));
        log_say(&devices->log, request.retreats == 1 ? LEVEL_WARNING : LEVEL_DETAIL,
                "%s; trying again with less", refusal.text);
        if (!plan_for(&request, backend, plan, error))
            return false;
    }
    if (!backends_suit(&devices->open, request.works))
        devices->pace = (Pace){0};
    devices->open.count = request.works.count;
    for (int i = 0; i < request.works.count; i++)
        devices->open.tasks[i] = request.works.items[i]->task;
    devices->open.capacity = *plan;
    return true;
}

PlanText plan_in_words(const char *device, const char *route, const Plan *plan, int64_t passes)
{
    PlanText words;
    snprintf(words.text, sizeof words.text,
             "%s (%s), %d threads, blocks of %" PRId64 " lines x %" PRId64 " samples, passes: %" PRId64
             ", memory: %.1f MiB on the host and %.1f MiB on a GPU",
             device, route, plan->workers, plan->block_lines, plan->block_samples, passes,
             (double)plan->host_bytes / MIB, (double)plan->device_bytes / MIB);
    return words;
}

PlanText devices_describe(const Backend *backend, const PlanRequest *request, const Plan *plan)
{
    const int64_t passes = divide_up(request->selection.layers.groups, plan->groups);
    return plan_in_words(backend->name, backend->route(backend, plan_task(request)), plan, passes);
}

static void note_slow_fp64(Devices *devices, const Task *task)
{
    const bool sums_doubles = !task_has_scores(task) && task->arithmetic == ARITHMETIC_DOUBLE;
    if (!sums_doubles || !devices->gpu || devices->noted_slow_fp64 ||
        speed_of(devices->gpu, task) != SPEED_SLOW_FP64)
        return;
    log_say(&devices->log, LEVEL_NOTICE,
            "%s has slow FP64; ⟦--precision single⟧ is much faster, and good to 1e-5", devices->gpu->name);
    devices->noted_slow_fp64 = true;
}

Backend *devices_prepare(Devices *devices, PlanRequest *request, WorkLeft left, Plan *plan, Error *error)
{
    const double start = clock_seconds();
    Backend *backend = devices_plan(devices, request, left, plan, error);
    if (!backend)
        return NULL;
    if (!can_reuse(devices, backend, request, plan)) {
        const double planned = clock_seconds();
        if (devices->on_card)
            kept_trim((request->budget.device ? request->budget.device : 2 * DEFAULT_ARRAY_BYTES) -
                      plan->device_bytes);
        if (!open_or_retreat(devices, backend, *request, plan, error))
            return NULL;
        if (backend->caveat)
            log_say(&devices->log, LEVEL_WARNING, "%s", backend->caveat);
        if (!devices->log.without_details)
            log_say(&devices->log, LEVEL_DETAIL, "plan: %s", devices_describe(backend, request, plan).text);
        log_say(&devices->log, LEVEL_DETAIL, "starting the device took %.3f s, and allocating %.3f s",
                planned - start, clock_seconds() - planned);
    }
    for (int i = 0; i < request->works.count; i++)
        request->works.items[i]->backend = devices->open.backends[i];
    note_slow_fp64(devices, plan_task(request));
    return backend;
}

void devices_lose_gpu(Devices *devices)
{
    if (devices->open.backends[0] == devices->gpu)
        devices_close_backend(devices);
    backend_free(devices->gpu);
    devices->gpu = NULL;
    devices->gpu_lost = true;
}

void devices_close(Devices *devices)
{
    devices_close_backend(devices);
    devices_lose_gpu(devices);
    backend_free(devices->cpu);
    *devices = (Devices){0};
}
