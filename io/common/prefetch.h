// Brings a part of a local file into the page cache, while the caller goes on with other work.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// Start from all zeros.
typedef struct {
    pthread_t thread;
    bool started;
    int descriptor;
    int64_t offset, size;
} Prefetch;

void prefetch_start(Prefetch *prefetch, int descriptor, int64_t offset, int64_t size);
// This must come before the descriptor is closed.
void prefetch_wait(Prefetch *prefetch);
