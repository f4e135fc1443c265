#include "io/common/staged.h"

#include "base/system.h"
#include "base/writer.h"
#include "io/common/file.h"
#include "io/common/format.h"
#include "io/common/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_LINKS = 40, BUFFER_BYTES = 64 * 1024 };

struct Staged {
    Arena arena;
    const char *path;   // for messages
    const char *folder; // absolute, so that the host program may change its working folder
    const char *target; // in `folder`, with symbolic links followed
    const char *hidden; // the name that the file has until it is published, or NULL
    const char *alias;
    DescriptorWriter writer;
    FILE *file;
    Staged *sidecar; // or NULL
    bool synced;
};

static bool fail(const Staged *staged, int cause, Error *error)
{
    const char *cure = "choose another path";
    if (cause == ENOSPC || cause == EDQUOT)
        cure = "free some space, or write elsewhere";
    else if (cause == EFBIG)
        cure = "raise the file size limit (ulimit -f), or write elsewhere";
    else if (cause == ENOENT)
        cure = "create its folder first";
    else if (cause == EISDIR)
        cure = "name a file, not a folder";
    return FAIL(error, STATUS_FILE, "%s: cannot be written (%s); %s", staged->path, strerror(cause), cure);
}

const char *staged_follow_links(const char *path, Arena *arena, Error *error)
{
    for (int hops = 0; path && hops < MAX_LINKS; hops++) {
        char link[PATH_MAX];
        const int length = (int)readlink(path, link, sizeof link);
        if (length < 0)
            break;
        const char *slash = strrchr(path, '/');
        const int kept = slash && link[0] != '/' ? (int)(slash - path) + 1 : 0;
        path = arena_format(arena, error, "%.*s%.*s", kept, path, length, link);
    }
    return path;
}

static bool locate(Staged *staged, const char *path, Error *error)
{
    path = staged_follow_links(path, &staged->arena, error);
    if (!path)
        return false;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *folder = arena_format(&staged->arena, error, "%.*s.", (int)(name - path), path);
    char absolute[PATH_MAX];
    if (!folder || !realpath(folder, absolute))
        return fail(staged, errno, error);
    staged->folder = arena_format(&staged->arena, error, "%s", absolute);
    staged->target = arena_format(&staged->arena, error, "%s/%s", absolute, name);
    return staged->folder && staged->target;
}

// A rename would replace a read-only file or a device without complaint.
static bool check_target(const Staged *staged, Error *error)
{
    struct stat target, folder;
    if (stat(staged->target, &target))
        return errno == ENOENT || fail(staged, errno, error);
    if (S_ISDIR(target.st_mode))
        return fail(staged, EISDIR, error);
    if (!S_ISREG(target.st_mode))
        return FAIL(error, STATUS_FILE, "%s: is a device, pipe or socket; name an ordinary file",
                    staged->path);
    if (faccessat(AT_FDCWD, staged->target, W_OK, AT_EACCESS) || stat(staged->folder, &folder))
        return fail(staged, errno, error);
    const uid_t user = geteuid();
    // In a sticky folder, such as /tmp, only root and the owners may replace a file.
    const bool sticks = (folder.st_mode & S_ISVTX) && user && user != target.st_uid && user != folder.st_uid;
    return !sticks || fail(staged, EPERM, error);
}

// The name has the time in it, as processes on two machines that share the folder may have the same id.
static const char *hidden_name(Staged *staged, Error *error)
{
    static atomic_uint serial;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return arena_format(&staged->arena, error, "%s/.hsicov-%d-%u-%lx", staged->folder, (int)getpid(),
                        atomic_fetch_add(&serial, 1), (unsigned long)now.tv_nsec);
}

static bool create(Staged *staged, mode_t mode, Error *error)
{
    staged->writer.descriptor = file_avoid_standard_streams(system_open_unnamed(staged->folder, mode));
    if (staged->writer.descriptor >= 0) {
        char alias[PATH_MAX];
        system_descriptor_path(staged->writer.descriptor, alias);
        staged->alias = arena_format(&staged->arena, error, "%s", alias);
        return staged->alias;
    }
    if (errno != EOPNOTSUPP)
        return fail(staged, errno, error);
    const char *name = hidden_name(staged, error);
    if (!name)
        return false;
    staged->writer.descriptor =
        file_avoid_standard_streams(open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
    if (staged->writer.descriptor < 0)
        return fail(staged, errno, error);
    staged->alias = staged->hidden = name;
    return true;
}

static bool open_stream(Staged *staged, Error *error)
{
    char *buffer = arena_alloc(&staged->arena, BUFFER_BYTES, 1, error);
    if (!buffer)
        return false;
    staged->file = writer_open_stream(&staged->writer);
    if (!staged->file || setvbuf(staged->file, buffer, _IOFBF, BUFFER_BYTES) != 0)
        return fail(staged, errno, error);
    return true;
}

static Staged *allocate(const char *path, Error *error)
{
    Arena arena = {0};
    const char *copy = arena_format(&arena, error, "%s", path);
    Staged *staged = copy ? arena_alloc(&arena, 1, sizeof *staged, error) : NULL;
    if (staged)
        *staged = (Staged){.arena = arena, .path = copy, .writer.descriptor = -1};
    else
        arena_free(&arena);
    return staged;
}

Staged *staged_open(const char *path, Error *error)
{
    Staged *staged = allocate(path, error);
    const bool writable = staged && locate(staged, path, error) && check_target(staged, error);
    if (writable && create(staged, 0666, error) && open_stream(staged, error))
        return staged;
    staged_close(staged);
    return NULL;
}

FILE *staged_add_header(Staged *staged, Error *error)
{
    return staged_add_sidecar(staged, ".hdr", error);
}

FILE *staged_add_sidecar(Staged *staged, const char *suffix, Error *error)
{
    const char *path = arena_format(&staged->arena, error, "%s%s", staged->path, suffix);
    staged->sidecar = path ? staged_open(path, error) : NULL;
    return staged->sidecar ? staged->sidecar->file : NULL;
}

Staged *staged_open_temporary(Error *error)
{
    const char *folder = temporary_folder();
    Staged *staged = allocate(folder, error);
    if (!staged)
        return NULL;
    staged->folder = staged->path;
    staged->path = arena_format(&staged->arena, error, "a temporary file in %s (TMPDIR)", folder);
    if (staged->path && create(staged, 0600, error) && open_stream(staged, error))
        return staged;
    staged_close(staged);
    return NULL;
}

FILE *staged_file(Staged *staged)
{
    return staged->file;
}

const char *staged_alias(const Staged *staged)
{
    return staged->alias;
}

bool staged_write_at(const Staged *staged, const void *bytes, int64_t size, int64_t offset, Error *error)
{
    return temporary_write(staged->writer.descriptor, offset, size, bytes) || fail(staged, errno, error);
}

bool staged_read_at(const Staged *staged, void *bytes, int64_t size, int64_t offset, Error *error)
{
    return temporary_read(staged->writer.descriptor, offset, size, bytes) || fail(staged, errno, error);
}

bool staged_reserve(const Staged *staged, int64_t size, Error *error)
{
    const bool refused = !system_reserve(staged->writer.descriptor, size) &&
                         (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    return !refused || fail(staged, errno, error);
}

bool staged_check(const Staged *staged, Error *error)
{
    return !staged->writer.failure || fail(staged, staged->writer.failure, error);
}

static bool flush(Staged *staged, Error *error)
{
    const bool flushed = !fflush(staged->file) && !ferror(staged->file);
    if (!flushed && !staged->writer.failure)
        staged->writer.failure = EIO;
    // NFS reports a full disk only when a descriptor is closed.
    const int copy = fcntl(staged->writer.descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if ((copy < 0 || close(copy)) && !staged->writer.failure)
        staged->writer.failure = errno;
    return staged_check(staged, error);
}

bool staged_finish(Staged *staged, Toggle sync, Error *error)
{
    if (!flush(staged, error))
        return false;
    const bool waits = sync == TOGGLE_AUTO ? access(staged->target, F_OK) == 0 : sync == TOGGLE_ON;
    if (waits && !system_sync_data(staged->writer.descriptor))
        return fail(staged, errno, error);
    staged->synced |= sync == TOGGLE_ON;
    return !staged->sidecar || staged_finish(staged->sidecar, sync, error);
}

static bool sync_folder(const Staged *staged, Error *error)
{
    const int folder = open(staged->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // A folder that may only be written to cannot be opened.
    if (folder < 0)
        return system_sync_file_system(staged->writer.descriptor) || fail(staged, errno, error);
    const int cause = fsync(folder) ? errno : 0;
    close(folder);
    // EINVAL says that the file system has no such call.
    return !cause || cause == EINVAL || fail(staged, cause, error);
}

// linkat cannot replace a file, so the file is linked under a hidden name, to be renamed.
static bool prepare(Staged *staged, Error *error)
{
    if (!staged_finish(staged, TOGGLE_OFF, error) || !check_target(staged, error))
        return false;
    // A file that was private stays so. Some file systems have no modes, and refuse.
    struct stat earlier;
    if (!stat(staged->target, &earlier))
        (void)fchmod(staged->writer.descriptor, earlier.st_mode & ACCESSPERMS);
    if (staged->hidden)
        return true;
    const char *name = hidden_name(staged, error);
    if (!name || linkat(AT_FDCWD, staged->alias, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
        return fail(staged, errno, error);
    staged->hidden = name;
    return true;
}

static bool replace(Staged *staged, Error *error)
{
    if (rename(staged->hidden, staged->target))
        return fail(staged, errno, error);
    staged->hidden = NULL;
    return !staged->synced || sync_folder(staged, error);
}

// GDAL would show the earlier file's overviews, statistics and mask with the new pixels.
static bool remove_sidecars(Staged *staged, const char *path, Error *error)
{
    for (const char *const *suffix = format_sidecars(format_of(staged->path)); *suffix; suffix++) {
        const char *sidecar = arena_format(&staged->arena, error, "%s%s", path, *suffix);
        if (!sidecar)
            return false;
        if (access(sidecar, F_OK) == 0 && unlink(sidecar) && errno != ENOENT)
            return FAIL(
                error, STATUS_FILE,
                "%s: belongs to an earlier file, and cannot be removed (%s); remove it, or write elsewhere",
                sidecar, strerror(errno));
    }
    return true;
}

bool staged_publish(Staged *staged, Error *error)
{
    if (!prepare(staged, error))
        return false;
    // A link and its target may each have sidecars.
    if (!remove_sidecars(staged, staged->path, error) || !remove_sidecars(staged, staged->target, error))
        return false;
    // The data come last, as their presence is what says that the output is done.
    if (staged->sidecar && !staged_publish(staged->sidecar, error))
        return false;
    return replace(staged, error);
}

void staged_close(Staged *staged)
{
    if (!staged)
        return;
    staged_close(staged->sidecar);
    staged->writer.failure = ECANCELED; // so that nothing more is written
    if (staged->file)
        fclose(staged->file);
    if (staged->writer.descriptor >= 0)
        close(staged->writer.descriptor);
    if (staged->hidden)
        unlink(staged->hidden);
    arena_free(&staged->arena);
}
