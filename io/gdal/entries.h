// These are the functions of the table GdalCalls (io/common/gdal_module.h), which says what each does.
#pragma once

#include "io/common/file.h"
#include "io/common/file_source.h"
#include "io/common/gdal_module.h"
#include "io/raster/raster.h"

bool stat_virtual(const char *path, mode_t *mode, int64_t *size);
Bytes *open_virtual(const char *path, Error *error);
bool open_container(FileSource *opened, Error *error);
void take_over_envi(FileSource *opened);
bool read_map_keys(const Cube *cube, const char *map_keys, Georeference *georeference, Arena *arena,
                   Error *error);
GridMapping *open_grid_mapping(const MapGrid *from, const MapGrid *to, Error *error);
Source *open_vector(const char *path, const char *name, bool labels, const MapGrid *grid, int64_t budget,
                    Error *error);
bool to_degrees(const MapGrid *grid, int64_t count, double *x, double *y, Error *error);
bool write_outlines(FILE *file, const char *path, const PlumeSummary *plume, PointTransform *transform,
                    const void *user, Error *error);
bool write_map_keys(FILE *header, const char *path, const RasterLayout *layout, Error *error);
bool lay_out_tiff(const char *name, const char *path, const RasterLayout *layout, int64_t *band_starts,
                  Error *error);
bool add_tiff_keys(const char *name, const char *path, Paths keys, Error *error);
bool tiff_is_own(const char *path);
