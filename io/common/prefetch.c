// Advice fills Linux's page cache in small pages, which can take half as much processor time as the sums do.
// A thread that reads in order gets large pages, for a seventh of that. But it gives the disk little to do at
// once, so advice takes over whenever that thread has fallen behind.
#include "io/common/prefetch.h"

#include "base/numbers.h"
#include "base/system.h"

#include <stdatomic.h>

#define LEAST_FOR_THREAD (8 * MIB)

static atomic_bool reading; // in any thread of the process

static void *read_through(void *argument)
{
    const Prefetch *prefetch = argument;
    system_read_through(prefetch->descriptor, prefetch->offset, prefetch->size);
    reading = false;
    return NULL;
}

void prefetch_start(Prefetch *prefetch, int descriptor, int64_t offset, int64_t size)
{
    if (size >= LEAST_FOR_THREAD && !atomic_exchange(&reading, true)) {
        prefetch_wait(prefetch);
        *prefetch = (Prefetch){.descriptor = descriptor, .offset = offset, .size = size};
        prefetch->started = pthread_create(&prefetch->thread, NULL, read_through, prefetch) == 0;
        if (prefetch->started)
            return;
        reading = false;
    }
    system_expect_read(descriptor, offset, size);
}

void prefetch_wait(Prefetch *prefetch)
{
    if (prefetch->started)
        pthread_join(prefetch->thread, NULL);
    prefetch->started = false;
}
