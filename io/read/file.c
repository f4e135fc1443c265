#include "io/read/file.h"

#include "core/arena.h"
#include "core/numbers.h"
#include "io/read/gdal_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Bytes bytes;
    Arena arena;
    const char *path;
    int descriptor;
    VSILFILE *handle;
} File;

bool file_is_virtual(const char *path)
{
    return strncmp(path, "/vsi", 4) == 0;
}

// 0, an errno, or -1 for something that is neither a file nor a folder.
static int examine(const char *path, FileFacts *facts)
{
    mode_t mode = 0;
    if (file_is_virtual(path)) {
        VSIStatBufL info;
        Trap trap;
        trap_begin(&trap);
        const int failed =
            VSIStatExL(path, &info, VSI_STAT_EXISTS_FLAG | VSI_STAT_NATURE_FLAG | VSI_STAT_SIZE_FLAG);
        trap_end(&trap);
        if (failed)
            return ENOENT;
        mode = info.st_mode;
        *facts = (FileFacts){.size = info.st_size};
    } else {
        struct stat info;
        if (stat(path, &info) != 0)
            return errno;
        mode = info.st_mode;
        *facts = (FileFacts){.size = info.st_size, .device = info.st_dev, .inode = info.st_ino};
    }
    return S_ISREG(mode) ? 0 : S_ISDIR(mode) ? EISDIR : -1;
}

bool file_exists(const char *path, FileFacts *facts)
{
    return examine(path, facts) == 0;
}

bool file_is_folder(const char *path)
{
    FileFacts facts;
    return examine(path, &facts) == EISDIR;
}

bool file_require(const char *path, FileFacts *facts, Error *error)
{
    const int code = examine(path, facts);
    if (code < 0)
        return FAIL(error, STATUS_FILE, "%s: is a pipe or a device; save the cube to a file", path);
    return code == 0 || FAIL(error, STATUS_FILE, "%s: %s; check the path", path, strerror(code));
}

static bool ended_early(const File *file, int64_t offset, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: has no data at byte %" PRId64 "; it is damaged, or shrank during the run", file->path,
                offset);
}

static bool read_local(Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error)
{
    const File *file = (const File *)bytes;
    for (int64_t done = 0; done < size;) {
        const ssize_t got =
            pread(file->descriptor, (char *)buffer + done, (size_t)(size - done), offset + done);
        if (got == 0)
            return ended_early(file, offset + done, error);
        if (got < 0 && errno != EINTR)
            return FAIL(error, STATUS_FILE, "%s: cannot read byte %" PRId64 ": %s", file->path, offset + done,
                        strerror(errno));
        done += max64(got, 0);
    }
    return true;
}

static bool read_virtual(Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error)
{
    const File *file = (const File *)bytes;
    Trap trap;
    trap_begin(&trap);
    const bool placed = VSIFSeekL(file->handle, (vsi_l_offset)offset, SEEK_SET) == 0;
    const int64_t got = placed ? (int64_t)VSIFReadL(buffer, 1, (size_t)size, file->handle) : 0;
    trap_end(&trap);
    if (trap.failed)
        return trap_report(&trap, file->path, "cannot be read", error);
    return got == size || ended_early(file, offset + got, error);
}

static void close_file(Bytes *bytes)
{
    File *file = (File *)bytes;
    if (file->handle) {
        Trap trap;
        trap_begin(&trap);
        VSIFCloseL(file->handle);
        trap_end(&trap);
    } else if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    Arena arena = file->arena;
    arena_free(&arena);
}

Bytes *file_open(const char *path, Error *error)
{
    Arena arena = {0};
    File *file = arena_alloc(&arena, 1, sizeof *file, error);
    if (!file)
        return NULL;
    *file = (File){{read_local, close_file, 4 * KIB}, arena, path, -1, NULL};
    if (file_is_virtual(path)) {
        file->bytes.read = read_virtual;
        Trap trap;
        trap_begin(&trap);
        file->handle = VSIFOpenL(path, "rb");
        trap_end(&trap);
        if (file->handle)
            return &file->bytes;
        trap_report(&trap, path, "cannot be opened", error);
    } else {
        file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (file->descriptor >= 0)
            return &file->bytes;
        error_set(error, STATUS_FILE, "%s: cannot be opened: %s", path, strerror(errno));
    }
    close_file(&file->bytes);
    return NULL;
}

bool file_read_once(const char *path, int64_t offset, int64_t size, void *buffer, Error *error)
{
    Bytes *file = file_open(path, error);
    if (!file)
        return false;
    const bool ok = file->read(file, offset, size, buffer, error);
    file->close(file);
    return ok;
}
