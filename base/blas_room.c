#include "base/blas_room.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define BUFFER_BYTES (129 * MIB) // on x86-64; little of it is ever touched

extern void *blas_memory_alloc(int position) __attribute__((weak));
extern void blas_memory_free(void *buffer) __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int mapped; // buffers

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static bool must_count_buffers(void)
{
    return blas_memory_alloc && blas_memory_free && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA));
}

static bool can_map(int64_t buffers)
{
    const size_t bytes = (size_t)(buffers * BUFFER_BYTES);
    void *room =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

static bool map_buffers(int count, Error *error)
{
    Arena arena = {0};
    void **buffers = (void **)arena_alloc(&arena, count, sizeof *buffers, error);
    if (!buffers)
        return false;
    for (int i = 0; i < count; i++)
        buffers[i] = blas_memory_alloc(0);
    for (int i = 0; i < count; i++)
        if (buffers[i])
            blas_memory_free(buffers[i]);
    arena_free(&arena);
    return true;
}

bool blas_make_room(int threads, Error *error)
{
    if (!must_count_buffers())
        return true;
    pthread_mutex_lock(&lock);
    if (threads > mapped && can_map(threads - mapped) && map_buffers(threads, error))
        mapped = threads;
    const bool ok = threads <= mapped;
    pthread_mutex_unlock(&lock);
    return ok || FAIL(error, STATUS_MEMORY,
                      "ulimit -v or -d leaves no room for the 128M that OpenBLAS maps for each thread");
}

int blas_threads_with_room(int threads)
{
    if (threads == 1 || !must_count_buffers())
        return threads;
    pthread_mutex_lock(&lock);
    // A thread also maps a stack and a heap, and the work needs memory too.
    while (threads > max64(mapped, 1) && !can_map(2 * (int64_t)(threads - mapped)))
        threads--;
    pthread_mutex_unlock(&lock);
    return threads;
}
