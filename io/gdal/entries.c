#include "io/gdal/entries.h"

#include "io/gdal/calls.h"
#include "io/gdal/forks.h"
#include "io/gdal/remote/local_copy.h"

// These two take a lock, and their caller has no trap.
static struct RemoteCopy *keep_copy(const char *path)
{
    Trap trap;
    trap_begin(&trap);
    struct RemoteCopy *copy = remote_keep(path);
    trap_end(&trap);
    return copy;
}

static void release_copy(struct RemoteCopy *copy)
{
    forks_hold();
    remote_release(copy);
    forks_allow();
}

const GdalCalls hsicov_gdal_calls = {
    .version = GDAL_CALLS_VERSION,
    .forks_broke_gdal = forks_broke_gdal,
    .visit_share = visit_share,
    .stat_virtual = stat_virtual,
    .open_virtual = open_virtual,
    .remote_keep = keep_copy,
    .remote_release = release_copy,
    .open_container = open_container,
    .take_over_envi = take_over_envi,
    .read_map_keys = read_map_keys,
    .open_grid_mapping = open_grid_mapping,
    .open_vector = open_vector,
    .to_degrees = to_degrees,
    .write_outlines = write_outlines,
    .write_map_keys = write_map_keys,
    .lay_out_tiff = lay_out_tiff,
    .add_tiff_keys = add_tiff_keys,
    .tiff_is_own = tiff_is_own,
};

// io/common/file.c asks for the table, and inside the module there is nothing to load.
const GdalCalls *gdal_load(const char *path, Error *error)
{
    (void)path;
    (void)error;
    return &hsicov_gdal_calls;
}
