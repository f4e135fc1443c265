#include "io/common/temporary.h"

#include "base/numbers.h"
#include "io/common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int64_t temporary_room(void)
{
    struct statvfs disk;
    struct rlimit largest;
    if (access(temporary_folder(), W_OK) != 0)
        return 0;
    if (statvfs(temporary_folder(), &disk) != 0 || getrlimit(RLIMIT_FSIZE, &largest) != 0)
        return 0;
    const uint64_t half = (uint64_t)disk.f_bavail / 2 * disk.f_frsize;
    return (int64_t)(half < largest.rlim_cur ? half : largest.rlim_cur);
}

int temporary_open(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.hsicov-XXXXXX", temporary_folder());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return file_avoid_standard_streams(descriptor);
}

// Adds the bytes that a call has moved to `*done`. Returns false if there is no use in calling again.
static bool advance(ssize_t moved, int64_t *done)
{
    *done += max64(moved, 0);
    if (moved == 0)
        errno = EIO;
    return moved > 0 || errno == EINTR;
}

bool temporary_write(int descriptor, int64_t offset, int64_t size, const char *bytes)
{
    for (int64_t done = 0; done < size;)
        if (!advance(pwrite(descriptor, bytes + done, (size_t)(size - done), offset + done), &done))
            return false;
    return true;
}

bool temporary_read(int descriptor, int64_t offset, int64_t size, char *bytes)
{
    for (int64_t done = 0; done < size;)
        if (!advance(pread(descriptor, bytes + done, (size_t)(size - done), offset + done), &done))
            return false;
    return true;
}
