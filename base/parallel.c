#include "base/parallel.h"

#include "base/arena.h"
#include "base/blas_threads.h"
#include "base/numbers.h"
#include "base/visit.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    ParallelBody *body;
    void *user;
    int64_t count;
    atomic_int_fast64_t next;
    Visit *visit;
} Loop;

typedef struct {
    Loop *loop;
    int number;
    pthread_t thread;
    Error error;
} Runner;

static void *run(void *argument)
{
    Runner *runner = argument;
    Loop *loop = runner->loop;
    Visit *before = visit_enter(loop->visit);
    const int blas_threads = blas_keep_to_one_thread();
    for (int64_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        if (!loop->body(loop->user, runner->number, index, &runner->error))
            atomic_store(&loop->next, loop->count);
    blas_restore_threads(blas_threads);
    visit_enter(before);
    return NULL;
}

bool parallel_for(int threads, int64_t count, ParallelBody *body, void *user, Error *error)
{
    threads = (int)max64(1, min64(threads, count));
    Arena arena = {0};
    Loop loop = {body, user, count, 0, visit_current()};
    Runner *runners = arena_alloc(&arena, threads, sizeof *runners, error);
    if (!runners)
        return false;
    for (int i = 0; i < threads; i++)
        runners[i] = (Runner){.loop = &loop, .number = i};
    // Where a thread cannot be had, the others do its share.
    int started = 1;
    while (started < threads && pthread_create(&runners[started].thread, NULL, run, &runners[started]) == 0)
        started++;
    run(&runners[0]);
    bool ok = true;
    for (int i = 0; i < started; i++) {
        if (i)
            pthread_join(runners[i].thread, NULL);
        if (runners[i].error.status)
            ok = FAIL(error, runners[i].error.status, "%s", runners[i].error.text);
    }
    arena_free(&arena);
    return ok;
}
