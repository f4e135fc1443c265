#include "engine/pass/kept.h"

#include <pthread.h>
#include <string.h>

enum { MOST_KEPT = 3 }; // for sums, noise and scores

// The settings in `devices` are those of a handle that may be gone.
typedef struct {
    Devices devices;
    double max_launch_ms;
    RouteChoice route;
} Kept;

static Kept kept[MOST_KEPT + 1]; // the oldest first
static int count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void move_backends(Devices *to, Devices *from)
{
    to->gpu = from->gpu;
    to->card = from->card;
    to->work_count = from->work_count;
    to->capacity = from->capacity;
    memcpy(to->open, from->open, sizeof to->open);
    memcpy(to->tasks, from->tasks, sizeof to->tasks);
    from->gpu = NULL;
    memset(from->open, 0, sizeof from->open);
}

static void forget(int index)
{
    devices_close(&kept[index].devices);
    memmove(kept + index, kept + index + 1, (size_t)(--count - index) * sizeof *kept);
}

void kept_put(Devices *devices)
{
    if (!devices->open[0] || !devices->tasks[0].on_card)
        return;
    pthread_mutex_lock(&lock);
    kept[count] =
        (Kept){.max_launch_ms = devices->settings->max_launch_ms, .route = devices->settings->gpu_route};
    move_backends(&kept[count++].devices, devices);
    if (count > MOST_KEPT)
        forget(0);
    pthread_mutex_unlock(&lock);
}

void kept_take(Devices *devices, Works works)
{
    const Settings *settings = devices->settings;
    pthread_mutex_lock(&lock);
    for (int i = count - 1; i >= 0 && !devices->gpu; i--) {
        const bool alike =
            kept[i].max_launch_ms == settings->max_launch_ms && kept[i].route == settings->gpu_route;
        if (!alike || kept[i].devices.card != devices->card || !devices_are_open_for(&kept[i].devices, works))
            continue;
        move_backends(devices, &kept[i].devices);
        forget(i);
    }
    pthread_mutex_unlock(&lock);
}

void kept_trim(int64_t bytes)
{
    pthread_mutex_lock(&lock);
    for (int i = count - 1; i >= 0; i--) {
        bytes -= kept[i].devices.capacity.device_bytes;
        if (bytes < 0)
            forget(i);
    }
    pthread_mutex_unlock(&lock);
}
