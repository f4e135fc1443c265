#include "io/gdal/array/zarr_chunks.h"

#include "io/common/file.h"
#include "io/common/metadata.h"
#include "io/gdal/array/zarr_version.h"
#include "io/gdal/calls.h"
#include "io/gdal/remote/ledger.h"
#include "io/gdal/remote/route.h"

#include <stdlib.h>
#include <string.h>

// A chunk's key is its place along each axis, after a "c" in Zarr 3. Returns -1 for any other file.
static int64_t place_along(const char *key, int rank, int wanted)
{
    const char *at = key + (*key == 'c' && key[1] ? 2 : 0);
    int64_t place = -1;
    for (int axis = 0; axis < rank; axis++) {
        char *end;
        const int64_t number = strtoll(at, &end, 10);
        if (end == at || (*end == '\0') != (axis == rank - 1))
            return -1;
        place = axis == wanted ? number : place;
        at = end + 1;
    }
    return place;
}

static void count_key(const char *key, const Catalogue *catalogue, int64_t *stored, int64_t places)
{
    const int64_t place = place_along(key, catalogue->chosen->shape.rank, catalogue->band_axis);
    if (place >= 0 && place < places)
        stored[place]++;
}

// Counts the chunks that are stored, for each place along the band axis.
static void count_stored(const char *folder, const Catalogue *catalogue, int64_t *stored, int64_t places)
{
    // A walk through an object store would take a request for each chunk.
    if (STARTS_WITH(routed(folder), REMOTE_PREFIX)) {
        char **keys = ledger_list(ledger_find(ledger_number()), folder, WHOLE_TREE);
        for (char **key = keys; key && *key; key++)
            count_key(*key, catalogue, stored, places);
        CSLDestroy(keys);
        return;
    }
    VSIDIR *listing = VSIOpenDir(routed(folder), -1, NULL);
    for (const VSIDIREntry *entry; listing && (entry = VSIGetNextDirEntry(listing));)
        count_key(entry->pszName, catalogue, stored, places);
    if (listing)
        VSICloseDir(listing);
}

// A store may be one array, with no group around it.
void zarr_check_unchanged(const Cube *cube)
{
    if (is_remote(cube->path) && !ledger_recheck_chunks(CPLSPrintf("%s%s", cube->path, cube->variable)))
        ledger_recheck_chunks(cube->path);
}

bool zarr_check_chunks(FileSource *opened, const Catalogue *catalogue, Error *error)
{
    Cube *cube = &opened->source.cube;
    const double fill = GDALMDArrayGetNoDataValueAsDouble(catalogue->array, NULL);
    if (fill != 0 || zero_is_fill(cube) || catalogue->band_axis < 0 || file_is_web_zarr(cube->path))
        return true;
    // A store may be one array, with no group around it.
    const char *folder = arena_format(&opened->arena, error, "%s%s", cube->path, cube->variable);
    if (folder && !file_is_folder(folder) && !file_exists(CPLSPrintf("%s/.zarray", folder), &(FileFacts){0}))
        folder = cube->path;
    size_t rank = 0;
    GUInt64 *chunk = GDALMDArrayGetBlockSize(catalogue->array, &rank);
    const int64_t places = divide_up(cube->bands, max64(1, (int64_t)chunk[catalogue->band_axis]));
    const int64_t at_each = divide_up(cube->lines, max64(1, (int64_t)chunk[catalogue->line_axis])) *
                            divide_up(cube->samples, max64(1, (int64_t)chunk[catalogue->sample_axis]));
    CPLFree(chunk);
    int64_t *stored = arena_alloc(&opened->arena, places, sizeof *stored, error), missing = 0;
    if (!folder || !stored || zarr_is_sharded(folder))
        return !error->status;
    count_stored(folder, catalogue, stored, places);
    // Bands with no chunk at all are constant, which does no harm.
    for (int64_t place = 0; place < places; place++)
        missing += stored[place] ? max64(0, at_each - stored[place]) : 0;
    return !missing || note_missing_chunks(cube, missing, places == 1, &opened->arena, error);
}
