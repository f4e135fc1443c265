#include "io/gdal/forks.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

// The waits double from the first, and come to 5 s. They must end, as the forking thread may hold Python's
// lock, which a thread in GDAL may need.
enum { FIRST_WAIT_MS = 40, WAITS = 7 };

#define OPEN_GATE ((pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP)

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local int depth;
static _Thread_local bool closed;
static bool broken;

void forks_hold(void)
{
    if (depth++ == 0)
        pthread_rwlock_rdlock(&gate);
}

void forks_allow(void)
{
    if (--depth == 0)
        pthread_rwlock_unlock(&gate);
}

bool forks_broke_gdal(void)
{
    return broken;
}

// A thread that waits at the gate may have a lock that one inside needs, so the gate opens between the waits.
static void before_fork(void)
{
    closed = false;
    for (int wait = 0; !closed && !depth && !broken && wait < WAITS; wait++) {
        struct timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        const long nanoseconds = end.tv_nsec + (FIRST_WAIT_MS * 1000000L << wait);
        end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        closed = pthread_rwlock_timedwrlock(&gate, &end) == 0;
        if (!closed)
            usleep(1000);
    }
}

static void in_parent(void)
{
    if (closed)
        pthread_rwlock_unlock(&gate);
}

// The lock knows its writer by a thread's number, which the child does not share.
static void in_child(void)
{
    gate = OPEN_GATE;
    broken |= !closed;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
