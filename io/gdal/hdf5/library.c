#include "io/gdal/hdf5/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int note_hdf5(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    // Its companions, such as libhdf5_hl, lead to the same symbols.
    return strstr(info->dlpi_name, "/libhdf5") && snprintf(path, PATH_MAX, "%s", info->dlpi_name) > 0;
}

static bool look_up(void *library, const char *name, void *call)
{
    void *symbol = dlsym(library, name);
    if (!symbol && strcmp(name, "H5Dread_chunk") == 0)
        symbol = dlsym(library, "H5Dread_chunk1"); // its name from HDF5 2.0
    memcpy(call, &symbol, sizeof symbol);
    return symbol != NULL;
}

const Hdf5Calls *hdf5_calls(void)
{
    static Hdf5Calls calls;
    static void *library;
    static bool whole = true;
    char path[PATH_MAX];
    if (!library && dl_iterate_phdr(note_hdf5, path)) {
        library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
#define LOOK_UP(result, name, ...) whole &= library && look_up(library, #name, &calls.name);
        HDF5_CALLS(LOOK_UP)
    }
    return library && whole ? &calls : NULL;
}
