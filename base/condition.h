// Condition variables whose timed waits pay no heed to changes of the date, where the system allows.
#pragma once

#include <pthread.h>
#include <time.h>

#ifdef __APPLE__
#define CONDITION_CLOCK CLOCK_REALTIME // macOS cannot choose another
#else
#define CONDITION_CLOCK CLOCK_MONOTONIC
#endif

static inline void condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CONDITION_CLOCK);
#endif
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

// Returns the time that is so long from now, as pthread_cond_timedwait takes it.
static inline struct timespec condition_deadline(long nanoseconds)
{
    struct timespec now;
    clock_gettime(CONDITION_CLOCK, &now);
    nanoseconds += now.tv_nsec;
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}
