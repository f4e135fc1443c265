#include "io/gdal/hdf5/file.h"

#include "io/gdal/remote/file_system.h"

#include <limits.h>

// GDAL's HDF5 driver reads any of its virtual files, but does not hand out the file's identifier. HDF5 counts
// them upwards, so it is the highest one of that name.
Hdf5Id hdf5_newest_file(const Hdf5Calls *hdf5, const char *path)
{
    const size_t room = (size_t)max64(hdf5->H5Fget_obj_count(HDF5_ALL_FILES, HDF5_FILES), 1);
    Hdf5Id *files = VSIMalloc2(room, sizeof *files), newest = -1;
    const ssize_t count = files ? hdf5->H5Fget_obj_ids(HDF5_ALL_FILES, HDF5_FILES, room, files) : 0;
    for (ssize_t i = 0; i < count; i++) {
        char name[PATH_MAX];
        if (hdf5->H5Fget_name(files[i], name, sizeof name) > 0 && strcmp(without_prefix(name), path) == 0)
            newest = max64(newest, files[i]);
    }
    VSIFree(files);
    return newest;
}

static int is_miscased_label(Hdf5Id owner, const char *name, const void *facts, void *unused)
{
    (void)owner, (void)facts, (void)unused;
    return EQUAL(name, "DIMENSION_LABELS") && strcmp(name, "DIMENSION_LABELS") != 0;
}

static int has_miscased(Hdf5Id group, const char *name, const void *facts, void *unused)
{
    (void)facts;
    return hdf5_calls()->H5Aiterate_by_name(group, name, HDF5_BY_NAME, HDF5_ANY_ORDER, NULL,
                                            is_miscased_label, unused, HDF5_DEFAULT) > 0;
}

bool hdf5_would_abort_gdal(const char *path, const char *array)
{
    Trap quiet; // a plugin may have loaded HDF5 only after the caller's trap began
    trap_begin_locked(&quiet);
    const Hdf5Calls *hdf5 = hdf5_calls();
    const Hdf5Id file = hdf5 ? hdf5_newest_file(hdf5, path) : -1;
    const bool found =
        file >= 0 && (array ? has_miscased(file, array, NULL, NULL)
                            : hdf5->H5Lvisit(file, HDF5_BY_NAME, HDF5_ANY_ORDER, has_miscased, NULL) > 0);
    trap_end(&quiet);
    return found;
}
