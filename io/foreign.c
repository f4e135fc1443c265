#include "io/foreign.h"

#include "core/sink.h"
#include "io/common/file.h"
#include "io/common/format.h"
#include "io/common/gdal_module.h"
#include "io/envi/pairing.h"
#include "io/npy/header.h"
#include "io/npy/npy.h"
#include "io/picture/png.h"
#include "io/source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// The header of a .npy file has no place for its author, but hsicov writes only square matrices of float64.
static bool npy_may_be_own(const char *path, int64_t size)
{
    NpyHeader header;
    if (!npy_read_header(path, size, &header, &(Error){0}) || header.shape.rank < 2)
        return true;
    const int64_t *last_two = header.shape.sizes + header.shape.rank - 2;
    return header.type == TYPE_FLOAT64 && header.shape.rank <= 3 && last_two[0] == last_two[1];
}

// One square band of float64, under a header named as hsicov names them, is a matrix whatever it says of
// itself.
static bool is_bare_matrix(const char *path)
{
    Source *source = source_open(path, NULL, &(Error){0});
    if (!source)
        return false;
    const Cube *cube = &source->cube;
    const bool named_so = cube->file_count > 1 && strlen(cube->files[1]) == strlen(path) + strlen(".hdr");
    const bool matrix =
        named_so && cube->type == TYPE_FLOAT64 && cube->bands == 1 && cube->lines == cube->samples;
    source->close(source);
    return matrix;
}

static bool tiff_may_be_own(const char *path)
{
    const GdalCalls *gdal = gdal_load(path, &(Error){0});
    return gdal && gdal->tiff_is_own(path);
}

static bool is_foreign_raster(const char *path)
{
    const PairAuthor author = format_of(path) == FORMAT_ENVI ? pair_find_author(path) : AUTHOR_NONE;
    if (author != AUTHOR_NONE)
        return author == AUTHOR_OTHER && !is_bare_matrix(path);
    FileFacts facts;
    char start[START_BYTES] = {0};
    if (file_is_virtual(path) || !file_exists(path, &facts) ||
        !file_read_once(path, 0, min64(facts.size, sizeof start), start, &(Error){0}))
        return false;
    if (is_tiff(start))
        return !tiff_may_be_own(path);
    if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) == 0)
        return !npy_may_be_own(path, facts.size);
    return is_container(start) && !png_is_own(start);
}

// Others may have added layers to a GeoPackage, even to one that hsicov wrote.
static bool is_foreign_vector(const char *path)
{
    FileFacts facts;
    char start[512] = {0};
    if (!has_extension(path, ".gpkg") && !has_extension(path, ".geojson"))
        return false;
    if (!file_exists(path, &facts) || !facts.size ||
        !file_read_once(path, 0, min64(facts.size, sizeof start - 1), start, &(Error){0}))
        return false;
    return !strstr(start, "\"" OWN_DESCRIPTION);
}

bool foreign_check(const char *path, Writing writing, Error *error)
{
    if (!path || writing.overwrite || strcmp(path, "-") == 0)
        return true;
    if (is_foreign_vector(path))
        return FAIL(error, STATUS_OPTIONS,
                    "%s: may hold layers that hsicov did not write; choose another output, or give "
                    "⟦--overwrite⟧ to replace it",
                    path);
    // A link's target has its header beside it, and not beside the link.
    char target[PATH_MAX];
    const bool is_elsewhere = realpath(path, target) && strcmp(target, path) != 0;
    if (!is_foreign_raster(path) && !(is_elsewhere && is_foreign_raster(target)))
        return true;
    return FAIL(error, STATUS_OPTIONS,
                "%s: is a raster that hsicov did not write; choose another output, or give ⟦--overwrite⟧ to "
                "replace it",
                path);
}
