#include "io/gdal/remote/remote.h"

#include "base/numbers.h"
#include "io/common/temporary.h"

#include <cpl_conv.h>
#include <cpl_hash_set.h>
#include <pthread.h>
#include <unistd.h>

#define BLOCK_BYTES (2 * MIB)
// Each fetch passes through GDAL's cache of 16 MB, and what that drops is fetched again.
enum { MOST_FETCHES = 4 };

typedef enum { BLOCK_ABSENT, BLOCK_COMING, BLOCK_KEPT } BlockState;

struct RemoteFile {
    struct RemoteCopy *copy;
    char *path;
    int64_t size;
    int64_t start;          // in the temporary file
    unsigned char states[]; // a BlockState for each block
};

typedef struct RemoteCopy {
    struct RemoteCopy *next;
    char *root;
    int users; // sources and open handles
    CPLHashSet *files;
    int descriptor;
    int64_t used, room;
} RemoteCopy;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the copies and their files
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static RemoteCopy *copies;
static int fetches;

static unsigned long hash_file(const void *file)
{
    return CPLHashSetHashStr(((const RemoteFile *)file)->path);
}

static int same_file(const void *a, const void *b)
{
    return strcmp(((const RemoteFile *)a)->path, ((const RemoteFile *)b)->path) == 0;
}

static void free_file(void *file)
{
    CPLFree(((RemoteFile *)file)->path);
    CPLFree(file);
}

// The newest copy that covers `path`, or NULL. The caller releases it.
static RemoteCopy *use_copy(const char *path)
{
    pthread_mutex_lock(&lock);
    RemoteCopy *copy = copies;
    for (; copy; copy = copy->next) {
        const size_t length = strlen(copy->root);
        if (strncmp(path, copy->root, length) == 0 && (!path[length] || path[length] == '/')) {
            copy->users++;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return copy;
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
        CPLFree(copy->root);
        CPLFree(copy);
    }
    pthread_mutex_unlock(&lock);
}

bool remote_is_kept(const char *path)
{
    RemoteCopy *copy = use_copy(path);
    const bool kept = copy;
    remote_release(copy);
    return kept;
}

static RemoteFile *find_file(RemoteCopy *copy, const char *path, int64_t size)
{
    pthread_mutex_lock(&lock);
    RemoteFile *file = CPLHashSetLookup(copy->files, &(RemoteFile){.path = (char *)path});
    if (!file && size <= copy->room - copy->used) {
        file = CPLCalloc(1, sizeof *file + (size_t)divide_up(size, BLOCK_BYTES));
        *file = (RemoteFile){copy, CPLStrdup(path), size, copy->used};
        copy->used += size;
        CPLHashSetInsert(copy->files, file);
    }
    pthread_mutex_unlock(&lock);
    return file;
}

RemoteFile *remote_file_open(const char *path, VSILFILE *origin)
{
    RemoteCopy *copy = use_copy(path);
    RemoteFile *file = NULL;
    if (copy && VSIFSeekL(origin, 0, SEEK_END) == 0)
        file = find_file(copy, path, (int64_t)VSIFTellL(origin));
    if (!file)
        remote_release(copy);
    return file;
}

void remote_file_close(RemoteFile *file)
{
    if (file)
        remote_release(file->copy);
}

int64_t vsi_read_at(VSILFILE *file, int64_t offset, int64_t size, void *bytes)
{
    if (VSIFSeekL(file, (vsi_l_offset)offset, SEEK_SET) != 0)
        return 0;
    return (int64_t)VSIFReadL(bytes, 1, (size_t)size, file);
}

// Fetches a block unless it is there, or waits for the thread that does. False if it could not be kept.
static bool keep_block(RemoteFile *file, VSILFILE *origin, int64_t block)
{
    pthread_mutex_lock(&lock);
    while (file->states[block] == BLOCK_COMING ||
           (file->states[block] == BLOCK_ABSENT && fetches == MOST_FETCHES))
        pthread_cond_wait(&arrived, &lock);
    bool kept = file->states[block] == BLOCK_KEPT;
    if (!kept) {
        file->states[block] = BLOCK_COMING;
        fetches++;
    }
    pthread_mutex_unlock(&lock);
    if (kept)
        return true;
    const int64_t offset = block * BLOCK_BYTES, size = min64(BLOCK_BYTES, file->size - offset);
    char *bytes = VSIMalloc((size_t)size);
    if (bytes && vsi_read_at(origin, offset, size, bytes) == size)
        kept = temporary_write(file->copy->descriptor, file->start + offset, size, bytes);
    VSIFree(bytes);
    pthread_mutex_lock(&lock);
    file->states[block] = kept ? BLOCK_KEPT : BLOCK_ABSENT;
    fetches--;
    pthread_cond_broadcast(&arrived);
    pthread_mutex_unlock(&lock);
    return kept;
}

bool remote_file_read(RemoteFile *file, VSILFILE *origin, int64_t offset, int64_t *size, void *bytes)
{
    *size = max64(min64(*size, file->size - offset), 0);
    for (int64_t block = offset / BLOCK_BYTES; *size && block * BLOCK_BYTES < offset + *size; block++)
        if (!keep_block(file, origin, block))
            return false;
    return temporary_read(file->copy->descriptor, file->start + offset, *size, bytes);
}

static bool is_remote(const char *path)
{
    static const char *const systems[] = {"/vsicurl", "/vsis3",  "/vsigs",    "/vsiaz",
                                          "/vsiadls", "/vsioss", "/vsiswift", "/vsiwebhdfs"};
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (strstr(path, systems[i]))
            return !strstr(path, "_streaming/"); // which cannot seek
    return false;
}

RemoteCopy *remote_keep(const char *path)
{
    const int descriptor = is_remote(path) ? temporary_open() : -1;
    if (descriptor < 0)
        return NULL;
    RemoteCopy *copy = CPLCalloc(1, sizeof *copy);
    *copy = (RemoteCopy){.root = CPLStrdup(path),
                         .users = 1,
                         .files = CPLHashSetNew(hash_file, same_file, free_file),
                         .descriptor = descriptor,
                         .room = temporary_room()};
    char *slash = strrchr(copy->root, '/');
    if (!slash[1] || EQUAL(CPLGetExtension(path), "vrt"))
        *slash = '\0';
    pthread_mutex_lock(&lock);
    copy->next = copies;
    copies = copy;
    pthread_mutex_unlock(&lock);
    return copy;
}
