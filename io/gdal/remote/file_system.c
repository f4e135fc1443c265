#include "io/gdal/remote/file_system.h"

#include "io/gdal/remote/remote.h"

#include <cpl_conv.h>

// A remote path starts with the slash that ends the name of the file system.
#define REMOTE_PREFIX "/vsihsicov"

// It seeks only when it really reads, as a seek costs calls to the system.
typedef struct {
    VSILFILE *file;
    RemoteFile *kept; // or NULL
    int64_t position;
    bool at_end;
} OpenFile;

static _Thread_local NotedRead *noted;

void note_read(NotedRead *read)
{
    noted = read;
}

// GDAL passes what follows the file system's name, so `start` is what that name took of the real path.
// The caller frees the result.
static char *real_path(const char *start, const char *rest)
{
    const size_t size = strlen(start) + strlen(rest) + 1;
    char *path = CPLMalloc(size);
    snprintf(path, size, "%s%s", start, rest);
    return path;
}

static int stat_file(void *start, const char *rest, VSIStatBufL *facts, int flags)
{
    char *path = real_path(start, rest);
    const int result = VSIStatExL(path, facts, flags);
    CPLFree(path);
    return result;
}

static char **list_folder(void *start, const char *rest, int most)
{
    char *path = real_path(start, rest);
    char **names = VSIReadDirEx(path, most);
    CPLFree(path);
    return names;
}

static void *open_file(void *start, const char *rest, const char *access)
{
    char *path = real_path(start, rest);
    VSILFILE *file = strpbrk(access, "wa+") ? NULL : VSIFOpenL(path, "rb");
    OpenFile *self = file ? CPLMalloc(sizeof *self) : NULL;
    if (self)
        *self = (OpenFile){.file = file, .kept = remote_file_open(path, file)};
    CPLFree(path);
    return self;
}

static int close_file(void *opened)
{
    OpenFile *self = opened;
    const int result = VSIFCloseL(self->file);
    remote_file_close(self->kept);
    CPLFree(self);
    return result;
}

static int64_t read_bytes(OpenFile *self, int64_t size, void *bytes)
{
    if (noted && bytes == noted->buffer && size == noted->size) {
        noted->offset = self->position;
        return size;
    }
    if (self->kept && remote_file_read(self->kept, self->file, self->position, &size, bytes))
        return size;
    // If the copy has failed, the disk is full, or the server has failed and will say so again.
    remote_file_close(self->kept);
    self->kept = NULL;
    return vsi_read_at(self->file, self->position, size, bytes);
}

static size_t read_file(void *opened, void *bytes, size_t item_bytes, size_t count)
{
    OpenFile *self = opened;
    const int64_t wanted = (int64_t)(item_bytes * count), got = read_bytes(self, wanted, bytes);
    self->position += got;
    self->at_end = got < wanted;
    return got ? (size_t)got / item_bytes : 0;
}

static int seek_file(void *opened, vsi_l_offset offset, int whence)
{
    OpenFile *self = opened;
    if (whence == SEEK_END && VSIFSeekL(self->file, 0, SEEK_END) != 0)
        return -1;
    if (whence != SEEK_SET)
        offset += whence == SEEK_END ? VSIFTellL(self->file) : (vsi_l_offset)self->position;
    if (offset > INT64_MAX / 2)
        return -1;
    self->position = (int64_t)offset;
    self->at_end = false;
    return 0;
}

static vsi_l_offset tell_file(void *opened)
{
    return (vsi_l_offset)((const OpenFile *)opened)->position;
}

static int file_is_at_end(void *opened)
{
    return ((const OpenFile *)opened)->at_end;
}

// As the module is loaded, since GDAL does not guard its list of file systems.
__attribute__((constructor)) static void install_file_system(void)
{
    VSIFilesystemPluginCallbacksStruct *calls = VSIAllocFilesystemPluginCallbacksStruct();
    calls->stat = stat_file;
    calls->open = open_file;
    calls->close = close_file;
    calls->read = read_file;
    calls->seek = seek_file;
    calls->tell = tell_file;
    calls->eof = file_is_at_end;
    calls->pUserData = (char *)"";
    VSIInstallPluginHandler(NOTING_PREFIX, calls);
    calls->pUserData = (char *)"/";
    calls->read_dir = list_folder;
    VSIInstallPluginHandler(REMOTE_PREFIX "/", calls);
    VSIFreeFilesystemPluginCallbacksStruct(calls);
}

const char *remote_prefix(const char *path)
{
    return remote_is_kept(path) ? REMOTE_PREFIX : "";
}

const char *without_prefix(const char *path)
{
    if (STARTS_WITH(path, NOTING_PREFIX))
        return path + strlen(NOTING_PREFIX);
    return STARTS_WITH(path, REMOTE_PREFIX "/") ? path + strlen(REMOTE_PREFIX) : path;
}

void strip_prefixes(char *text)
{
    for (char *at = strstr(text, REMOTE_PREFIX); at && *at; at = strstr(at + 1, REMOTE_PREFIX))
        memmove(at, without_prefix(at), strlen(without_prefix(at)) + 1);
}
