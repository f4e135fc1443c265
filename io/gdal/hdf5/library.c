#include "io/gdal/hdf5/library.h"

#include <dlfcn.h>
#include <gdal.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifdef BUNDLE_PREFIX
// A wheel's HDF5 has names of its own, and comes with the module, as libmatio needs it.
static void *find_user_of_hdf5(void)
{
    Dl_info module;
    return dladdr((void *)hdf5_calls, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}
#else
#define BUNDLE_PREFIX ""

static int note_plugin(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    const bool found = strstr(info->dlpi_name, "/gdal_HDF5.") || strstr(info->dlpi_name, "/gdal_netCDF.");
    return found && snprintf(path, PATH_MAX, "%s", info->dlpi_name) > 0;
}

static void *open_if_it_has_hdf5(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || dlsym(library, "H5Dopen2"))
        return library;
    dlclose(library);
    return NULL;
}

// The wheels of h5py, netCDF4 and rasterio each bring an HDF5 of their own. A search that starts from GDAL,
// or from its plugin, reaches only the one that it was linked with.
static void *find_user_of_hdf5(void)
{
    char path[PATH_MAX];
    Dl_info gdal;
    void *library = dladdr((void *)GDALOpenEx, &gdal) ? open_if_it_has_hdf5(gdal.dli_fname) : NULL;
    return !library && dl_iterate_phdr(note_plugin, path) ? open_if_it_has_hdf5(path) : library;
}
#endif

static bool look_up(void *library, const char *name, void *call)
{
    void *symbol = dlsym(library, name);
    if (!symbol && strcmp(name, BUNDLE_PREFIX "H5Dread_chunk") == 0)
        symbol = dlsym(library, BUNDLE_PREFIX "H5Dread_chunk1"); // its name from HDF5 2.0
    if (!symbol && strcmp(name, BUNDLE_PREFIX "H5Lvisit") == 0)
        symbol = dlsym(library, BUNDLE_PREFIX "H5Lvisit2"); // its name from HDF5 1.12
    memcpy(call, &symbol, sizeof symbol);
    return symbol != NULL;
}

const Hdf5Calls *hdf5_calls(void)
{
    static Hdf5Calls calls;
    static void *library;
    static bool whole = true;
    if (!library) {
        library = find_user_of_hdf5();
#define LOOK_UP(result, name, ...) whole &= !library || look_up(library, BUNDLE_PREFIX #name, &calls.name);
        HDF5_CALLS(LOOK_UP)
    }
    return library && whole ? &calls : NULL;
}
