#include "io/map/grid.h"

#include "io/common/gdal_module.h"
#include "io/source.h"

#include <string.h>

bool source_may_be_placed(const Source *source)
{
    if (!source->cube.file_count)
        return source->cube.place;
    const FileSource *opened = (const FileSource *)source;
    return opened->georeference && (!opened->map_keys || *opened->map_keys);
}

bool sources_share_map_keys(const Source *a, const Source *b)
{
    if (!a->cube.file_count || !b->cube.file_count)
        return false;
    const char *first = ((const FileSource *)a)->map_keys, *second = ((const FileSource *)b)->map_keys;
    return first && second && strcmp(first, second) == 0;
}

// Many writers store the identity transform for an image that has no georeferencing.
static bool is_placeholder(const Georeference *georeference)
{
    const double *t = georeference->transform;
    return !georeference->wkt && t[0] == 0 && t[1] == 1 && t[2] == 0 && t[3] == 0 && t[4] == 0 && t[5] == 1;
}

bool source_map_grid(const Source *source, MapGrid *grid, Arena *arena, Error *error)
{
    const Cube *cube = &source->cube;
    *grid = (MapGrid){.path = cube->path, .lines = cube->lines, .samples = cube->samples};
    if (source_may_be_placed(source) && !source_georeference(source, &grid->georeference, arena, error))
        return false;
    // ENVI's "Arbitrary" and the like do not say where on Earth the image lies.
    const char *wkt = grid->georeference.wkt;
    if (wkt && (strncmp(wkt, "LOCAL_CS", 8) == 0 || strncmp(wkt, "ENGCRS", 6) == 0))
        grid->georeference.wkt = NULL;
    grid->georeference.has_transform &= !is_placeholder(&grid->georeference);
    return true;
}

GridMapping *grid_mapping_open(const MapGrid *from, const MapGrid *to, Error *error)
{
    if (!gdal_is_installed()) {
        gdal_refuse_as_absent(to->path,
                              "its map info or size is not the cube's, so lay it on the cube's grid first, "
                              "give ⟦--no-align⟧ if it lies there already",
                              error);
        return NULL;
    }
    const GdalCalls *gdal = gdal_load(to->path, error);
    return gdal ? gdal->open_grid_mapping(from, to, error) : NULL;
}
