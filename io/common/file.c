#include "io/common/file.h"

#include "base/numbers.h"
#include "base/paths.h"
#include "base/system.h"
#include "io/common/gdal_module.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Bytes bytes;
    const char *path;
    int descriptor;
} LocalFile;

char *file_resolve_url(const char *path, Arena *arena, Error *error)
{
    static const struct {
        const char *scheme, *prefix;
    } systems[] = {{"s3://", "/vsis3/"},
                   {"gs://", "/vsigs/"},
                   {"az://", "/vsiaz/"},
                   {"http://", "/vsicurl/http://"},
                   {"https://", "/vsicurl/https://"}};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        const size_t length = strlen(systems[i].scheme);
        if (strncasecmp(path, systems[i].scheme, length) == 0)
            return arena_format(arena, error, "%s%s", systems[i].prefix, path + length);
    }
    return arena_format(arena, error, "%s", path);
}

bool file_is_virtual(const char *path)
{
    return strncmp(path, "/vsi", 4) == 0;
}

// Returns 0 for a regular file, an errno, or -1 for something that is neither a file nor a folder.
static int examine(const char *path, FileFacts *facts)
{
    mode_t mode = 0;
    if (file_is_virtual(path)) {
        Error ignored = {0}; // file_require reports it
        const GdalCalls *gdal = gdal_load(path, &ignored);
        *facts = (FileFacts){0};
        if (!gdal || !gdal->stat_virtual(path, &mode, &facts->size))
            return ENOENT;
    } else {
        struct stat info;
        if (stat(path, &info) != 0)
            return errno;
        mode = info.st_mode;
        *facts = (FileFacts){.size = info.st_size, .device = (uint64_t)info.st_dev, .inode = info.st_ino};
    }
    if (S_ISDIR(mode))
        return EISDIR;
    return S_ISREG(mode) ? 0 : -1;
}

bool file_exists(const char *path, FileFacts *facts)
{
    return examine(path, facts) == 0;
}

bool file_is_web_zarr(const char *path)
{
    return strncmp(path, "/vsicurl/", 9) == 0 && has_extension(path, ".zarr");
}

bool file_is_folder(const char *path)
{
    FileFacts facts;
    return file_is_web_zarr(path) || examine(path, &facts) == EISDIR;
}

// Pipes and folders count. A server never sees what follows a #, so it would say that any such name exists.
static bool names_something(const char *path)
{
    const int code = strstr(path, "://") ? ENOENT : examine(path, &(FileFacts){0});
    return code <= 0 || code == EISDIR;
}

char *file_cut_part(char *name)
{
    if (!strchr(name, '#') || names_something(name))
        return NULL;
    char *first = NULL;
    for (char *at = name + strlen(name) - 1; at > name; at--) {
        if (*at != '#')
            continue;
        *at = '\0';
        if (names_something(name))
            return at + 1;
        *at = '#';
        first = at;
    }
    if (!first)
        return NULL;
    *first = '\0';
    return first + 1;
}

bool file_require(const char *path, FileFacts *facts, Error *error)
{
    if (file_is_virtual(path) && !gdal_load(path, error))
        return false;
    const int code = examine(path, facts);
    if (!visit_conclude(error))
        return false;
    if (code < 0)
        return FAIL(error, STATUS_FILE, "%s: is a pipe or a device; save the cube to a file", path);
    if (code == ENOENT && path_is_url(path))
        return FAIL(error, STATUS_FILE,
                    "%s: only a cube, a mask or classes may be a URL, and only of s3, gs, az, http or https",
                    path);
    if (code == ENOENT && file_is_virtual(path))
        return FAIL(error, STATUS_FILE, "%s: No such file; check the path and, for a server, the credentials",
                    path);
    return code == 0 || FAIL(error, STATUS_FILE, "%s: %s; check the path", path, strerror(code));
}

bool file_ended_early(const char *path, int64_t offset, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: has no data at byte %" PRId64 "; it is damaged, or shrank during the run", path, offset);
}

bool reading_lacks_memory(const char *path, Error *error)
{
    return FAIL(error, STATUS_MEMORY, "%s: out of memory for reading it", path);
}

void *reader_alloc(size_t size, const char *path, Error *error)
{
    void *reader = calloc(1, size);
    if (!reader)
        reading_lacks_memory(path, error);
    return reader;
}

static bool read_local(Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error)
{
    const LocalFile *file = (const LocalFile *)bytes;
    for (int64_t done = 0; done < size;) {
        const ssize_t got =
            pread(file->descriptor, (char *)buffer + done, (size_t)(size - done), offset + done);
        if (got == 0)
            return file_ended_early(file->path, offset + done, error);
        if (got < 0 && errno != EINTR)
            return FAIL(error, STATUS_FILE, "%s: cannot read byte %" PRId64 ": %s", file->path, offset + done,
                        strerror(errno));
        done += max64(got, 0);
    }
    return true;
}

static void expect_local(Bytes *bytes, int64_t offset, int64_t size)
{
    system_expect_read(((const LocalFile *)bytes)->descriptor, offset, size);
}

static void close_local(Bytes *bytes)
{
    close(((LocalFile *)bytes)->descriptor);
    free(bytes);
}

Bytes *file_open(const char *path, Error *error)
{
    if (file_is_virtual(path)) {
        const GdalCalls *gdal = gdal_load(path, error);
        return gdal ? gdal->open_virtual(path, error) : NULL;
    }
    LocalFile *file = malloc(sizeof *file);
    const int descriptor = file ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        error_set(error, file ? STATUS_FILE : STATUS_MEMORY, "%s: cannot be opened: %s", path,
                  strerror(errno));
        free(file);
        return NULL;
    }
    *file = (LocalFile){{read_local, close_local, FILE_CHEAP_GAP, expect_local}, path, descriptor};
    return &file->bytes;
}

int file_avoid_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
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

bool is_tiff(const char *start)
{
    return memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
           memcmp(start, "II+\0", 4) == 0 || memcmp(start, "MM\0+", 4) == 0;
}

bool is_container(const char *start)
{
    static const char *const signatures[] = {"\x89HDF", "\x89PNG",      "CDF\1",   "CDF\2",
                                             "EHFA",    "\x0E\3\x13\1", "\x93NUM", "MATL"};
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (memcmp(start, signatures[i], 4) == 0)
            return true;
    return is_tiff(start);
}
