#include "engine/pass/kept.h"

#include <pthread.h>
#include <string.h>

enum { MOST_KEPT = 3 }; // for sums, noise and scores

static struct {
    KeptKey key;
    OpenBackends open;
} kept[MOST_KEPT + 1]; // the oldest first
static int count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool same_task(const Task *a, const Task *b)
{
    const bool same_pixels = a->bands == b->bands && a->type == b->type && a->on_card == b->on_card;
    const bool same_scores =
        memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 && a->may_split == b->may_split;
    // A back end keeps its task, and a client may apply one model after another.
    if (!local_rx_equal(&a->local, &b->local))
        return false;
    return a->kind == b->kind && a->arithmetic == b->arithmetic && same_pixels && same_scores;
}

bool backends_suit(const OpenBackends *open, Works works)
{
    bool same = works.count == open->count;
    for (int i = 0; same && i < works.count; i++)
        same = same_task(&open->tasks[i], &works.items[i]->task);
    return same;
}

static void forget(int index)
{
    memmove(kept + index, kept + index + 1, (size_t)(--count - index) * sizeof *kept);
}

static void close_kept(int index)
{
    for (int i = 0; i < MOST_WORKS; i++)
        backend_free(kept[index].open.backends[i]);
    forget(index);
}

void kept_put(KeptKey key, const OpenBackends *open)
{
    pthread_mutex_lock(&lock);
    kept[count].key = key;
    kept[count++].open = *open;
    if (count > MOST_KEPT)
        close_kept(0);
    pthread_mutex_unlock(&lock);
}

bool kept_take(KeptKey key, Works works, OpenBackends *open)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (int i = count - 1; i >= 0 && !found; i--) {
        const KeptKey own = kept[i].key;
        found = own.card == key.card && own.max_launch_ms == key.max_launch_ms && own.route == key.route &&
                backends_suit(&kept[i].open, works);
        if (found) {
            *open = kept[i].open;
            forget(i);
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void kept_trim(int64_t bytes)
{
    pthread_mutex_lock(&lock);
    for (int i = count - 1; i >= 0; i--) {
        bytes -= kept[i].open.capacity.device_bytes;
        if (bytes < 0)
            close_kept(i);
    }
    pthread_mutex_unlock(&lock);
}
