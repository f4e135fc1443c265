#include "io/gdal/entries.h"

#include "io/gdal/remote/remote.h"

const GdalCalls hsicov_gdal_calls = {
    .version = GDAL_CALLS_VERSION,
    .stat_virtual = stat_virtual,
    .open_virtual = open_virtual,
    .remote_keep = remote_keep,
    .remote_release = remote_release,
    .open_container = open_container,
    .take_over_envi = take_over_envi,
    .read_map_keys = read_map_keys,
    .open_grid_mapping = open_grid_mapping,
    .open_vector = open_vector,
    .write_map_keys = write_map_keys,
    .lay_out_tiff = lay_out_tiff,
    .tiff_is_own = tiff_is_own,
};

// io/common/file.c asks for the table, and inside the module there is nothing to load.
const GdalCalls *gdal_load(const char *path, Error *error)
{
    (void)path;
    (void)error;
    return &hsicov_gdal_calls;
}
