#include "io/gdal/remote/file_system.h"

#include "base/numbers.h"
#include "io/gdal/remote/local_copy.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <errno.h>
#include <inttypes.h>

// A seek only moves `position`. The real file is moved when it is read, as that costs calls to the system.
typedef struct {
    VSILFILE *file; // NULL for a remote one
    Origin origin;
    CopiedFile *kept; // or NULL
    char *text;       // This replaces the contents of a VRT whose members are routed. Otherwise it is NULL.
    int64_t position;
    bool at_end;
    Visit *visit;
    char *raw_chunk; // The path of a Zarr chunk, or NULL once a seek shows that it is not read as raw values.
} OpenFile;

typedef struct {
    const char *path;
    int64_t number;
    Ledger *ledger; // or NULL
    bool remote;
} Name;

static _Thread_local NotedRead *noted;

void note_read(NotedRead *read)
{
    noted = read;
}

int64_t vsi_read_at(VSILFILE *file, int64_t offset, int64_t size, void *bytes)
{
    if (VSIFSeekL(file, (vsi_l_offset)offset, SEEK_SET) != 0)
        return 0;
    return (int64_t)VSIFReadL(bytes, 1, (size_t)size, file);
}

// GDAL passes what follows the prefix.
static Name parse(const char *prefix, const char *rest)
{
    if (strcmp(prefix, NOTING_PREFIX) == 0)
        return (Name){.path = rest};
    char *path;
    const int64_t number = strtoll(rest, &path, 10);
    const bool remote = strcmp(prefix, REMOTE_PREFIX) == 0;
    return (Name){path + (!remote && *path), number, ledger_find(number), remote};
}

// GDAL takes any file that it cannot open for an absent one, so every other cause must fail the visit.
static void check_absent(Name name)
{
    if (!name.ledger || !errno || errno == ENOENT || errno == ENOTDIR || errno == EISDIR)
        return;
    Error failure = {0};
    error_set(&failure, STATUS_FILE, "%s: cannot be opened: %s", name.path, strerror(errno));
    visit_fail(ledger_visit(name.ledger), &failure);
}

static int64_t size_of(OpenFile *self)
{
    if (self->text)
        return (int64_t)strlen(self->text);
    if (!self->file)
        return self->origin.size;
    return VSIFSeekL(self->file, 0, SEEK_END) == 0 ? (int64_t)VSIFTellL(self->file) : -1;
}

static int stat_file(void *prefix, const char *rest, VSIStatBufL *facts, int flags)
{
    const Name name = parse(prefix, rest);
    if (!name.remote) {
        errno = 0;
        const int result = VSIStatExL(name.path, facts, flags);
        if (result != 0)
            check_absent(name);
        return result;
    }
    Origin origin;
    if (!name.ledger || !is_remote(name.path) || !origin_open(&origin, name.ledger, name.path, false))
        return -1;
    facts->st_mode = origin.is_folder ? S_IFDIR : S_IFREG;
    facts->st_size = origin.size;
    origin_close(&origin);
    return 0;
}

static char **list_folder(void *prefix, const char *rest, int most)
{
    const Name name = parse(prefix, rest);
    if (name.remote)
        return name.ledger && is_remote(name.path) ? ledger_list(name.ledger, name.path, most) : NULL;
    return VSIReadDirEx(*name.path ? name.path : ".", most);
}

// An address with a query has no sidecars. For any other, GDAL is left to look.
static char **list_siblings(void *prefix, const char *rest)
{
    const Name name = parse(prefix, rest);
    return name.remote && strchr(name.path, '?') ? CSLAddString(NULL, CPLGetFilename(name.path)) : NULL;
}

// GDAL seeks to the end of a compressed chunk to learn its size. From an uncompressed one it just reads the
// bytes that it expects, and so would take the start of any longer file, such as a login page, for pixels.
static void check_raw_chunk(OpenFile *self)
{
    if (!self->raw_chunk || !self->position || size_of(self) <= self->position)
        return;
    Error failure = {0};
    error_set(&failure, STATUS_FILE,
              "%s: has %" PRId64 " bytes, but a chunk of its array has %" PRId64
              "; copy the store again, or check that its server needs no login",
              self->raw_chunk, size_of(self), self->position);
    visit_fail(self->visit, &failure);
}

static int close_file(void *opened)
{
    OpenFile *self = opened;
    if (!self) // GDAL 3.13 closes an archive twice
        return 0;
    check_raw_chunk(self);
    const int result = self->file ? VSIFCloseL(self->file) : 0;
    copied_file_close(self->kept);
    origin_close(&self->origin);
    CPLFree(self->raw_chunk);
    CPLFree(self->text);
    CPLFree(self);
    return result;
}

static int64_t read_bytes(OpenFile *self, int64_t size, void *bytes)
{
    if (noted && bytes == noted->buffer && size == noted->size) {
        noted->offset = self->position;
        return size;
    }
    if (self->file && !self->text)
        return vsi_read_at(self->file, self->position, size, bytes);
    size = min64(size, size_of(self) - self->position);
    if (size <= 0)
        return 0;
    if (self->text) {
        memcpy(bytes, self->text + self->position, (size_t)size);
        return size;
    }
    if (self->kept && copied_file_read(self->kept, &self->origin, self->position, size, bytes))
        return size;
    // If the copy has failed, the disk is full, or the visit has failed and nothing more is fetched.
    copied_file_close(self->kept);
    self->kept = NULL;
    return origin_read(&self->origin, self->position, size, bytes) ? size : 0;
}

// GDAL would fetch a member that is named by its whole address past this file system.
static void route_vrt(OpenFile *self, Name name)
{
    const int64_t size = size_of(self);
    char *text = size > 0 ? VSICalloc(1, (size_t)size + 1) : NULL;
    if (text && read_bytes(self, size, text) == size)
        self->text = route_members(text, name.path, name.number);
    VSIFree(text);
}

static void *open_file(void *prefix, const char *rest, const char *access)
{
    const Name name = parse(prefix, rest);
    if (strpbrk(access, "wa+"))
        return NULL;
    OpenFile *self = CPLCalloc(1, sizeof *self);
    errno = 0;
    if (!name.remote && !(self->file = VSIFOpenL(name.path, "rb")))
        check_absent(name);
    else if (name.remote && name.ledger && is_remote(name.path) &&
             origin_open(&self->origin, name.ledger, name.path, true))
        self->kept = copied_file_open(&self->origin);
    if (!self->file && (!self->origin.path || self->origin.is_folder)) {
        close_file(self);
        errno = ENOENT;
        return NULL;
    }
    if (name.ledger && is_named_vrt(name.path))
        route_vrt(self, name);
    if (name.ledger && is_named_as_chunk(name.path)) {
        self->visit = ledger_visit(name.ledger);
        self->raw_chunk = CPLStrdup(name.path);
    }
    return self;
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
    CPLFree(self->raw_chunk);
    self->raw_chunk = NULL;
    const int64_t base = whence == SEEK_END ? size_of(self) : whence == SEEK_CUR ? self->position : 0;
    if (base < 0)
        return -1;
    offset += (vsi_l_offset)base;
    if (offset > INT64_MAX / 2)
        return -1;
    self->position = (int64_t)offset;
    self->at_end = false;
    return 0;
}

static int read_ranges(void *opened, int count, void **buffers, const vsi_l_offset *offsets,
                       const size_t *sizes)
{
    for (int i = 0; i < count; i++)
        if (seek_file(opened, offsets[i], SEEK_SET) != 0 ||
            read_file(opened, buffers[i], 1, sizes[i]) != sizes[i])
            return -1;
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

// This runs while the module loads, since GDAL has no lock on its list of file systems.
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
    calls->pUserData = (char *)NOTING_PREFIX;
    VSIInstallPluginHandler(NOTING_PREFIX, calls);
    // Zarr's shards need this. An older GDAL reads none, and would only use it to buffer more of a TIFF.
    if (GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 13, 0))
        calls->read_multi_range = read_ranges;
    calls->read_dir = list_folder;
    calls->sibling_files = list_siblings;
    calls->pUserData = (char *)CHECKED_PREFIX;
    VSIInstallPluginHandler(CHECKED_PREFIX, calls);
    calls->pUserData = (char *)REMOTE_PREFIX;
    VSIInstallPluginHandler(REMOTE_PREFIX, calls);
    VSIFreeFilesystemPluginCallbacksStruct(calls);
}
