#include "io/gdal/remote/local_copy.h"

#include "base/numbers.h"
#include "io/common/temporary.h"
#include "io/gdal/remote/route.h"

#include <cpl_conv.h>
#include <pthread.h>
#include <unistd.h>

// A fetch from an object store passes through GDAL's cache of 16 MB, and what that drops is fetched again.
enum { MOST_FETCHES = 4 };

typedef enum { BLOCK_ABSENT, BLOCK_COMING, BLOCK_KEPT } BlockState;

struct CopiedFile {
    char *path;
    struct RemoteCopy *copy;
    int64_t size;
    int64_t start;          // in the temporary file
    unsigned char states[]; // a BlockState for each block
};

typedef struct RemoteCopy {
    struct RemoteCopy *next;
    const Visit *visit;
    int users; // sources and open handles
    int fetches;
    CPLHashSet *files;
    int descriptor;
    int64_t used, room;
} RemoteCopy;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the copies and their files
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static RemoteCopy *copies;

static void free_file(void *file)
{
    CPLFree(((CopiedFile *)file)->path);
    CPLFree(file);
}

void remote_release(RemoteCopy *copy)
{
    if (!copy)
        return;
    pthread_mutex_lock(&lock);
    if (--copy->users == 0) {
        RemoteCopy **link = &copies;
        while (*link != copy)
            link = &(*link)->next;
        *link = copy->next;
        CPLHashSetDestroy(copy->files);
        close(copy->descriptor);
        CPLFree(copy);
    }
    pthread_mutex_unlock(&lock);
}

CopiedFile *copied_file_open(const Origin *origin)
{
    pthread_mutex_lock(&lock);
    RemoteCopy *newest = NULL;
    CopiedFile *file = NULL;
    for (RemoteCopy *copy = copies; copy && !file; copy = copy->next) {
        if (copy->visit != ledger_visit(origin->ledger))
            continue;
        newest = newest ? newest : copy;
        file = CPLHashSetLookup(copy->files, &(CopiedFile){.path = (char *)origin->path});
    }
    if (!file && newest && origin->size <= newest->room - newest->used) {
        file = CPLCalloc(1, sizeof *file + (size_t)divide_up(origin->size, BLOCK_BYTES));
        *file = (CopiedFile){CPLStrdup(origin->path), newest, origin->size, newest->used};
        newest->used += origin->size;
        CPLHashSetInsert(newest->files, file);
    }
    if (file)
        file->copy->users++;
    pthread_mutex_unlock(&lock);
    return file;
}

void copied_file_close(CopiedFile *file)
{
    if (file)
        remote_release(file->copy);
}

// Fetches a block unless it is there, or waits for the thread that does. Returns false if it could not be
// kept.
static bool keep_block(CopiedFile *file, Origin *origin, int64_t block)
{
    pthread_mutex_lock(&lock);
    while (file->states[block] == BLOCK_COMING ||
           (file->states[block] == BLOCK_ABSENT && file->copy->fetches == MOST_FETCHES))
        pthread_cond_wait(&arrived, &lock);
    bool kept = file->states[block] == BLOCK_KEPT;
    if (!kept) {
        file->states[block] = BLOCK_COMING;
        file->copy->fetches++;
    }
    pthread_mutex_unlock(&lock);
    if (kept)
        return true;
    const int64_t offset = block * BLOCK_BYTES, size = min64(BLOCK_BYTES, file->size - offset);
    char *bytes = VSIMalloc((size_t)size);
    if (bytes && origin_read(origin, offset, size, bytes))
        kept = temporary_write(file->copy->descriptor, file->start + offset, size, bytes);
    VSIFree(bytes);
    pthread_mutex_lock(&lock);
    file->states[block] = kept ? BLOCK_KEPT : BLOCK_ABSENT;
    file->copy->fetches--;
    pthread_cond_broadcast(&arrived);
    pthread_mutex_unlock(&lock);
    return kept;
}

bool copied_file_read(CopiedFile *file, Origin *origin, int64_t offset, int64_t size, void *bytes)
{
    for (int64_t block = offset / BLOCK_BYTES; block * BLOCK_BYTES < offset + size; block++)
        if (!keep_block(file, origin, block))
            return false;
    return temporary_read(file->copy->descriptor, file->start + offset, size, bytes);
}

RemoteCopy *remote_keep(const char *path)
{
    const int descriptor = is_remote(path) || has_remote_members(path) ? temporary_open() : -1;
    if (descriptor < 0)
        return NULL;
    RemoteCopy *copy = CPLCalloc(1, sizeof *copy);
    *copy = (RemoteCopy){.visit = visit_current(),
                         .users = 1,
                         .files = path_set_new(free_file),
                         .descriptor = descriptor,
                         .room = temporary_room()};
    pthread_mutex_lock(&lock);
    copy->next = copies;
    copies = copy;
    pthread_mutex_unlock(&lock);
    return copy;
}
