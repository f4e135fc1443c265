// Where a call of Linux only saves time, this does nothing.
#include "base/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int system_cores(void)
{
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void system_hide_cores(void)
{
}

void system_restore_cores(void)
{
}

void *system_load_library(const char *path)
{
    return dlopen(path, RTLD_NOW);
}

// Only the reads of the whole process can be counted here.
bool system_thread_read_disk(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_inblock;
}

void system_prefer_huge_pages(void *memory, int64_t bytes)
{
    (void)memory;
    (void)bytes;
}

void system_keep_freed_memory(void)
{
}

bool system_allow_tiles(void)
{
    return false;
}

bool system_own_file(char path[PATH_MAX])
{
    static const char here = 0;
    Dl_info info;
    // A name without a folder is one that the shell looked up, not a file in the working folder.
    if (!dladdr(&here, &info) || !strchr(info.dli_fname, '/'))
        return false;
    return realpath(info.dli_fname, path);
}

int system_open_placeholder(void)
{
    return open("/", O_RDONLY);
}

int system_open_unnamed(const char *folder, mode_t mode)
{
    (void)folder;
    (void)mode;
    errno = EOPNOTSUPP;
    return -1;
}

void system_descriptor_path(int descriptor, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "/dev/fd/%d", descriptor);
}

void system_expect_read(int descriptor, int64_t offset, int64_t size)
{
#ifdef POSIX_FADV_WILLNEED
    posix_fadvise(descriptor, offset, size, POSIX_FADV_WILLNEED);
#else
    (void)descriptor;
    (void)offset;
    (void)size;
#endif
}

// This finds a limit on the size of files, but a full disk shows only when it is written to.
bool system_reserve(int descriptor, int64_t size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    return status.st_size >= size || ftruncate(descriptor, size) == 0;
}

bool system_sync_data(int descriptor)
{
#ifdef F_FULLFSYNC
    // On macOS, fsync leaves the data in the drive's own cache.
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(descriptor) == 0;
}

bool system_sync_file_system(int descriptor)
{
    (void)descriptor;
    sync();
    return true;
}
