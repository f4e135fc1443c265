#include "base/system.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd"

static cpu_set_t usual_cores;
static bool cores_are_hidden;

int system_cores(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void system_hide_cores(void)
{
    static cpu_set_t one;
    const int core = sched_getcpu();
    if (core < 0 || core >= CPU_SETSIZE || sched_getaffinity(0, sizeof usual_cores, &usual_cores) != 0)
        return;
    CPU_SET((size_t)core, &one);
    cores_are_hidden = sched_setaffinity(0, sizeof one, &one) == 0;
}

void system_restore_cores(void)
{
    if (cores_are_hidden)
        sched_setaffinity(0, sizeof usual_cores, &usual_cores);
}

void *system_load_library(const char *path)
{
    cpu_set_t before, after;
    const bool known = sched_getaffinity(0, sizeof before, &before) == 0;
    void *library = dlopen(path, RTLD_NOW);
    if (known && sched_getaffinity(0, sizeof after, &after) == 0 && !CPU_EQUAL(&before, &after))
        sched_setaffinity(0, sizeof before, &before);
    return library;
}

bool system_thread_read_disk(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 && usage.ru_inblock;
}

void system_prefer_huge_pages(void *memory, int64_t bytes)
{
    madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
}

void system_keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
#endif
}

bool system_allow_tiles(void)
{
#ifdef __x86_64__
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}

bool system_own_file(char path[PATH_MAX])
{
    Dl_info info;
    struct link_map *self = NULL;
    if (!dladdr1(&usual_cores, &info, (void **)&self, RTLD_DL_LINKMAP))
        return false;
    return realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", path);
}

int system_open_placeholder(void)
{
    return open("/", O_PATH);
}

int system_open_unnamed(const char *folder, mode_t mode)
{
    // A file with no name can be given one only through /proc.
    if (access(DESCRIPTORS, X_OK) != 0) {
        errno = EOPNOTSUPP;
        return -1;
    }
    const int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (descriptor < 0 && errno == EISDIR) // a kernel from before O_TMPFILE
        errno = EOPNOTSUPP;
    return descriptor;
}

void system_descriptor_path(int descriptor, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, DESCRIPTORS "/%d", descriptor);
}

// The advice is given in pieces, as Linux cuts each piece down to the device's read-ahead size.
void system_expect_read(int descriptor, int64_t offset, int64_t size)
{
    const int64_t piece = 128 * KIB;
    for (int64_t done = 0; done < size; done += piece)
        posix_fadvise(descriptor, offset + done, min64(piece, size - done), POSIX_FADV_WILLNEED);
}

// This avoids posix_fallocate, which writes to every block where the file system cannot reserve space.
bool system_reserve(int descriptor, int64_t size)
{
    return fallocate(descriptor, 0, 0, size) == 0;
}

bool system_sync_data(int descriptor)
{
    return fdatasync(descriptor) == 0;
}

bool system_sync_file_system(int descriptor)
{
    return syncfs(descriptor) == 0;
}
