#include "io/layer_name.h"

#include "base/paths.h"
#include "io/common/gdal_module.h"
#include "io/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_band_list(const char *text)
{
    return isdigit((unsigned char)*text) && !text[strspn(text, "0123456789-, ")];
}

bool layer_name_parse(const char *text, LayerName *name, Arena *arena, Error *error)
{
    char *file = arena_format(arena, error, "%s", text);
    if (!file)
        return false;
    char *rest = file_cut_part(file), *last = rest ? strrchr(rest, '#') : NULL;
    *name = (LayerName){.whole = text, .file = file, .part = rest};
    if (last && is_band_list(last + 1)) {
        *last = '\0';
        name->bands = last + 1;
    } else if (rest && is_band_list(rest)) {
        name->part = NULL;
        name->bands = rest;
    }
    return true;
}

static bool mark_bands(const LayerName *name, int64_t bands, bool *marked, Error *error)
{
    for (const char *at = name->bands; at;) {
        char *end;
        const int64_t first = strtoll(at, &end, 10);
        const int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
        if (first < 1 || last < first || (*end && *end != ','))
            return FAIL(error, STATUS_OPTIONS, "%s: %s is not a list of bands such as 1-3,8, counted from 1",
                        name->whole, name->bands);
        if (last > bands)
            return FAIL(error, STATUS_OPTIONS, "%s: names band %" PRId64 ", but there are only %" PRId64,
                        name->whole, last, bands);
        memset(marked + first - 1, true, (size_t)(last - first + 1));
        at = *end ? end + 1 : NULL;
    }
    return true;
}

static bool choose_bands(const LayerName *name, ChosenBands *chosen, Arena *arena, Error *error)
{
    const int64_t count = chosen->source->cube.bands;
    bool *marked = arena_alloc(arena, count, sizeof *marked, error);
    int64_t *bands = arena_alloc(arena, count, sizeof *bands, error);
    if (!marked || !bands || !mark_bands(name, count, marked, error))
        return false;
    for (int64_t band = 0; band < count; band++)
        if (marked[band] || !name->bands)
            bands[chosen->band_count++] = band;
    chosen->bands = bands;
    return true;
}

bool layer_name_open_raster(const LayerName *name, const Cube *like, bool mask, ChosenBands *chosen,
                            Arena *arena, Error *error)
{
    *chosen = (ChosenBands){0};
    if (name->part && !*name->part)
        return FAIL(error, STATUS_OPTIONS, "%s: nothing follows the #; name an array or bands", name->whole);
    // A band that is named stands for its stored values.
    const SourceHints hints = {
        .variable = name->part, .layer = true, .as_drawn = !name->bands, .mask = mask, .like = like};
    chosen->source = source_open(name->file, &hints, error);
    if (!chosen->source)
        return false;
    const Cube *cube = &chosen->source->cube;
    if (name->part && !cube->variable)
        return FAIL(error, STATUS_FILE, "%s: is %s, which has no array %s; pick bands by number, as in %s#1",
                    name->file, cube->format, name->part, name->file);
    return choose_bands(name, chosen, arena, error);
}

bool layer_name_is_vector(const LayerName *name)
{
    static const char *const extensions[] = {".geojson", ".json", ".shp", ".fgb", ".kml"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(name->file, extensions[i]))
            return true;
    if (!has_extension(name->file, ".gpkg"))
        return false;
    Error problem = {0};
    Source *tiles = name->part ? NULL : source_open(name->file, &(SourceHints){.layer = true}, &problem);
    if (tiles)
        tiles->close(tiles);
    return !tiles;
}

Source *layer_name_open_vector(const LayerName *name, bool labels, const MapGrid *grid, int64_t budget,
                               Arena *arena, Error *error)
{
    FileFacts facts;
    if (name->bands) {
        error_set(error, STATUS_OPTIONS, "%s: a vector file has no bands; name a field after the #",
                  name->whole);
        return NULL;
    }
    const char *path = file_resolve_url(name->file, arena, error);
    const GdalCalls *gdal = path && file_require(path, &facts, error) ? gdal_load(path, error) : NULL;
    return gdal ? gdal->open_vector(path, name->part, labels, grid, budget, error) : NULL;
}
