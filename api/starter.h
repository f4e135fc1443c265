// Starts the GPU on a thread of its own, so that the CPU can work meanwhile.
#pragma once

#include "core/backend.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Job Job;

typedef struct {
    const Job *job; // NULL until begun
    pthread_t thread;
    bool running;
    atomic_bool done;

    // To be read after starter_wait.
    Backend *gpu; // or NULL, with an error
    Error error;
    bool present, slow_fp64;
} Starter;

// The job's options must stay as they are until starter_wait.
void starter_begin(Starter *starter, const Job *job);
bool starter_done(const Starter *starter);
void starter_wait(Starter *starter); // may be called at any time
