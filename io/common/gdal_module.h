// This table is all that the readers and writers ask of GDAL. It lies in a module, built from io/gdal, as
// loading GDAL takes longer than a small job. Any thread may call these.
#pragma once

#include "base/paths.h"
#include "base/visit.h"
#include "core/cube.h"
#include "core/gas.h"

#include <stdio.h>
#include <sys/types.h>

#define GDAL_CALLS_SYMBOL "hsicov_gdal_calls"
#define GDAL_CALLS_VERSION                                                                                   \
    HSICOV_VERSION "-18" // rises when the table, or a structure that it passes, changes

struct Bytes;
struct FileSource;
struct RasterLayout;

// Turns samples and lines into longitudes and latitudes, in place.
typedef bool PointTransform(const void *user, int64_t count, double *x, double *y, Error *error);

typedef struct {
    const char *version;

    bool (*forks_broke_gdal)(void); // from io/gdal/forks.h
    void (*visit_share)(Visit **(*host_slot)(void));

    // These are for /vsi paths. The first returns false if there is no such file, or the visit has failed.
    bool (*stat_virtual)(const char *path, mode_t *mode, int64_t *size);
    struct Bytes *(*open_virtual)(const char *path, Error *error);

    // See io/gdal/remote/local_copy.h.
    struct RemoteCopy *(*remote_keep)(const char *path);
    void (*remote_release)(struct RemoteCopy *copy);

    // Opens a file of any format but ENVI and .npy.
    bool (*open_container)(struct FileSource *opened, Error *error);
    // Makes GDAL read the pixels of an open ENVI cube.
    void (*take_over_envi)(struct FileSource *opened);
    // `map_keys` are whole lines of an ENVI header.
    bool (*read_map_keys)(const Cube *cube, const char *map_keys, Georeference *georeference, Arena *arena,
                          Error *error);

    // See io/map/grid.h and io/layer_name.h.
    GridMapping *(*open_grid_mapping)(const MapGrid *from, const MapGrid *to, Error *error);
    Source *(*open_vector)(const char *path, const char *name, bool labels, const MapGrid *grid,
                           int64_t budget, Error *error);

    // Turns samples and lines into longitudes and latitudes on WGS 84. A point that has no place becomes NaN.
    bool (*to_degrees)(const MapGrid *grid, int64_t count, double *x, double *y, Error *error);
    // Writes the plumes of a survey, in the format that `path` names.
    bool (*write_outlines)(FILE *file, const char *path, const PlumeSummary *plume, PointTransform *transform,
                           const void *user, Error *error);

    // In these two, `path` is for messages, and the layout's georeference is that of the raster itself.
    bool (*write_map_keys)(FILE *header, const char *path, const struct RasterLayout *layout, Error *error);
    // Makes `name` a GeoTIFF with room for its pixels, each band in one unbroken run from band_starts[band].
    bool (*lay_out_tiff)(const char *name, const char *path, const struct RasterLayout *layout,
                         int64_t *band_starts, Error *error);
    // Adds metadata, each as KEY=VALUE, to such a file. Its pixels stay where they are.
    bool (*add_tiff_keys)(const char *name, const char *path, Paths keys, Error *error);
    // Whether hsicov wrote this GeoTIFF.
    bool (*tiff_is_own)(const char *path);
} GdalCalls;

// `path` is the file that needs GDAL, for the message.
const GdalCalls *gdal_load(const char *path, Error *error);

// A build by pip has no GDAL module where it found no GDAL.
bool gdal_is_installed(void);
// Fails, and says what to do `instead` with `path`.
bool gdal_refuse_as_absent(const char *path, const char *instead, Error *error);
