#include "engine/input/layer_file.h"

#include "engine/input/align.h"
#include "io/map/grid.h"
#include "io/map/swath.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const flags[] = {[LAYER_MASK] = "⟦--mask⟧",
                                    [LAYER_EXCLUDE] = "⟦--exclude⟧",
                                    [LAYER_STATS_EXCLUDE] = "⟦--stats-exclude⟧",
                                    [LAYER_CLASSES] = "⟦--classes⟧"};

// The layer that is being opened, and its cube.
typedef struct {
    InputLayers *layers;
    const LayerRequest *request;
    const Settings *settings;
    const Cube *cube;
    const LayerName *name;
    Layer *layer;
} Opening;

#define WARN(opening, error, ...)                                                                            \
    paths_add(&(opening)->layers->warnings, arena_format(&(opening)->layers->arena, error, __VA_ARGS__),     \
              &(opening)->layers->arena, error)

// Makes `source` the layer's source, which input_layers_close will close. Returns false if it is NULL.
static bool own(const Opening *opening, Source *source)
{
    if (!source)
        return false;
    opening->layers->owned[opening->layers->owned_count++] = source;
    opening->layer->source = source;
    return true;
}

static bool admit(const Opening *opening, Error *error)
{
    return context_admit(opening->request->context, opening->layer->source, opening->request->watch,
                         &opening->layers->arena, error);
}

// Replaces the layer with its copy on the cube's grid.
static bool lay_on_cube(const Opening *opening, GridMapping *mapping, Aligned *aligned, Error *error)
{
    InputLayers *layers = opening->layers;
    const bool laid =
        layer_align(opening->layer, mapping, opening->cube, opening->request->bounds, aligned, error);
    layers->aligning_bytes = max64(layers->aligning_bytes, aligned->bytes);
    layer_take_only_band(opening->layer);
    return own(opening, aligned->source) && laid;
}

static bool check_cover(const Opening *opening, int64_t covered, Error *error)
{
    const char *name = opening->name->whole, *cube = opening->cube->path;
    const int64_t pixels = opening->request->bounds.lines * opening->request->bounds.samples;
    if (!covered)
        return FAIL(error, STATUS_FILE,
                    "%s: covers none of the chosen pixels of %s; check that they are of one place, or give "
                    "⟦--no-align⟧ to take it pixel for pixel",
                    name, cube);
    const bool scored = opening->layer->role == LAYER_STATS_EXCLUDE;
    return covered == pixels ||
           WARN(opening, error,
                "%s: does not cover %" PRId64 " of the %" PRId64 " pixels of %s, which are not %s", name,
                pixels - covered, pixels, cube, scored ? "in the statistics" : "used");
}

// A swath has at most a rough place of its own, so its look-up table says where it lies.
static bool has_table(const Opening *opening)
{
    return opening->settings->glt || opening->cube->glt.samples;
}

static bool open_table(const Opening *opening, Error *error)
{
    const LayerRequest *request = opening->request;
    Glt *table = &opening->layers->table;
    if (table->sources[0])
        return true;
    if (!glt_open(table, opening->settings, opening->cube, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(table->sources); i++)
        if (!context_admit(request->context, table->sources[i], request->watch, &opening->layers->arena,
                           error))
            return false;
    return georeference_places(&table->grid.georeference) ||
           FAIL(error, STATUS_FILE,
                "%s: has no georeferencing to place %s by; give a raster of the cube's size",
                table->grid.path, opening->name->whole);
}

// `onward` leads from the table's grid to the layer's, or is NULL if they are one.
static bool lay_through(const Opening *opening, const Glt *table, GridMapping *onward, Aligned *aligned,
                        Error *error)
{
    const Cube *cube = opening->cube;
    GridMapping *mapping = swath_mapping_open(table, cube, onward, error);
    if (!mapping)
        return false;
    const bool laid = lay_on_cube(opening, mapping, aligned, error);
    mapping->close(mapping);
    opening->layers->aligning_bytes =
        max64(opening->layers->aligning_bytes, aligned->bytes + swath_mapping_bytes(table, cube));
    return laid && check_cover(opening, aligned->covered, error);
}

static bool align_through_table(const Opening *opening, const MapGrid *layer, Error *error)
{
    const Glt *table = &opening->layers->table;
    GridMapping *onward = open_table(opening, error) ? grid_mapping_open(&table->grid, layer, error) : NULL;
    const bool ok = onward && lay_through(opening, table, onward, &(Aligned){0}, error);
    if (onward)
        onward->close(onward);
    return ok;
}

static bool open_vector(const Opening *opening, Error *error)
{
    const LayerName *name = opening->name;
    const char *cube = opening->cube->path;
    if (opening->settings->no_align)
        return FAIL(error, STATUS_OPTIONS, "%s: is a vector file, which has no pixels for ⟦--no-align⟧",
                    name->file);
    const bool is_swath = has_table(opening);
    if (is_swath && !open_table(opening, error))
        return false;
    MapGrid grid = is_swath ? opening->layers->table.grid : (MapGrid){0};
    if (!is_swath && !source_map_grid(opening->request->cube, &grid, &opening->layers->arena, error))
        return false;
    if (!georeference_places(&grid.georeference))
        return FAIL(error, STATUS_FILE,
                    "%s: is a vector file, but %s has no georeferencing to place it by; give a raster of the "
                    "cube's size",
                    name->file, cube);
    layer_take_only_band(opening->layer);
    const bool labels = opening->layer->role == LAYER_CLASSES;
    const int64_t budget = opening->settings->memory;
    Aligned aligned;
    if (!own(opening, layer_name_open_vector(name, labels, &grid, budget, &opening->layers->arena, error)))
        return false;
    if (!admit(opening, error))
        return false;
    if (labels) {
        opening->layers->class_names = opening->layer->source->cube.class_names;
        opening->layers->drawn_classes = opening->layer->source->cube.drawn_classes;
    }
    if (is_swath ? !lay_through(opening, &opening->layers->table, NULL, &aligned, error)
                 : !lay_on_cube(opening, NULL, &aligned, error))
        return false;
    if (aligned.marked)
        return true;
    if (layer_excludes(opening->layer))
        return WARN(opening, error, "%s: no pixel of %s lies inside its features, so it leaves out nothing",
                    name->whole, cube);
    return FAIL(error, STATUS_FILE,
                "%s: no chosen pixel of %s lies inside its features; check where they are, and their "
                "coordinate system",
                name->whole, cube);
}

static bool has_cube_size(const Opening *opening)
{
    const Cube *layer = &opening->layer->source->cube, *cube = opening->cube;
    return layer->lines == cube->lines && layer->samples == cube->samples;
}

static bool take_pixel_for_pixel(const Opening *opening, Error *error)
{
    const Cube *layer = &opening->layer->source->cube, *cube = opening->cube;
    const char *why = opening->settings->no_align ? "with ⟦--no-align⟧" : "unless both have georeferencing";
    // The cube's lines and samples are exchanged, and a square layer's size cannot show whether its own are.
    if (cube->turned && cube->lines == cube->samples && has_cube_size(opening) && !layer->variable)
        return WARN(
            opening, error,
            "%s: is taken with its lines along the track, as maps of %s are written; if it lies as that "
            "file's arrays do, transpose it",
            opening->name->whole, cube->path);
    return has_cube_size(opening) ||
           FAIL(error, STATUS_FILE,
                "%s: the %s raster has %" PRId64 " lines x %" PRId64 " samples, but %s has %" PRId64
                " x %" PRId64 "; %s, the sizes must match",
                opening->name->whole, flags[opening->layer->role], layer->lines, layer->samples, cube->path,
                cube->lines, cube->samples, why);
}

// Aligns the layer by `mapping`. If one of the grids `may_be_unplaced` and they do not overlap, a layer of
// the cube's size is taken pixel for pixel instead.
static bool align_by(const Opening *opening, GridMapping *mapping, bool may_be_unplaced, Error *error)
{
    const bool same_size = has_cube_size(opening);
    if (same_size && mapping_is_identity(mapping, opening->cube))
        return true;
    const Layer unaligned = *opening->layer;
    Aligned aligned;
    if (!lay_on_cube(opening, mapping, &aligned, error))
        return false;
    if (aligned.covered || !may_be_unplaced || !same_size)
        return check_cover(opening, aligned.covered, error);
    *opening->layer = unaligned;
    return true;
}

// Many writers give an image that has no place the numbers of its samples and lines as coordinates.
static bool only_numbers_pixels(const MapGrid *grid)
{
    const double *t = grid->georeference.transform;
    if (grid->georeference.wkt || !grid->georeference.has_transform)
        return false;
    const bool unit_steps = t[1] == 1 && t[2] == 0 && t[4] == 0 && fabs(t[5]) == 1;
    return unit_steps && fabs(t[0]) <= 1 && (fabs(t[3]) <= 1 || fabs(t[3] - (double)grid->lines) <= 1);
}

// This judges without reading the coordinates, as that would load GDAL.
static bool needs_no_aligning(const Opening *opening)
{
    const Source *layer = opening->layer->source, *cube = opening->request->cube;
    if (opening->settings->no_align || !source_may_be_placed(cube) || !source_may_be_placed(layer))
        return true;
    // A product's arrays share a grid, even where it is stated for the cube alone.
    const bool one_product = cube->cube.product && strcmp(cube->cube.files[0], layer->cube.files[0]) == 0;
    return has_cube_size(opening) && (one_product || sources_share_map_keys(cube, layer));
}

static bool align_raster(const Opening *opening, Error *error)
{
    if (has_table(opening) && !has_cube_size(opening) && !opening->settings->no_align) {
        MapGrid grid;
        if (!source_map_grid(opening->layer->source, &grid, &opening->layers->arena, error))
            return false;
        if (georeference_places(&grid.georeference))
            return align_through_table(opening, &grid, error);
    }
    if (needs_no_aligning(opening))
        return take_pixel_for_pixel(opening, error);
    const LayerRequest *request = opening->request;
    const Source *source = opening->layer->source;
    const bool same_size = has_cube_size(opening);
    Arena *arena = &opening->layers->arena;
    MapGrid cube, layer = {0};
    Error problem = {0};
    if (source_map_grid(request->cube, &cube, arena, &problem))
        source_map_grid(source, &layer, arena, &problem);
    if (problem.status && same_size)
        return FAIL(error, problem.status, "%s; or give ⟦--no-align⟧ to take %s pixel for pixel",
                    problem.text, opening->name->whole);
    if (problem.status)
        return FAIL(error, problem.status, "%s", problem.text);
    const Georeference *ours = &cube.georeference, *other = &layer.georeference;
    const bool both_placed = georeference_places(ours) && georeference_places(other);
    if (!both_placed && same_size && grids_disagree(&cube, &layer))
        return FAIL(error, STATUS_FILE,
                    "%s: its coordinates are not those of %s, and only evenly spaced ones can be aligned; "
                    "put it on the cube's coordinates, or give ⟦--no-align⟧ to take it pixel for pixel",
                    opening->name->whole, cube.path);
    if (!both_placed || (same_size && georeferences_equal(ours, other)))
        return take_pixel_for_pixel(opening, error);
    GridMapping *mapping = grid_mapping_open(&cube, &layer, error);
    if (!mapping)
        return false;
    const bool ok =
        align_by(opening, mapping, only_numbers_pixels(&cube) != only_numbers_pixels(&layer), error);
    mapping->close(mapping);
    return ok;
}

static bool open_raster(const Opening *opening, Error *error)
{
    Layer *layer = opening->layer;
    ChosenBands chosen;
    const bool opened = layer_name_open_raster(opening->name, opening->cube, layer->role != LAYER_CLASSES,
                                               &chosen, &opening->layers->arena, error);
    if (!own(opening, chosen.source) || !opened || !admit(opening, error))
        return false;
    layer->bands = chosen.bands;
    layer->band_count = chosen.band_count;
    if (layer->role == LAYER_CLASSES && layer->band_count != 1)
        return FAIL(error, STATUS_FILE,
                    "%s: has %" PRId64 " bands; ⟦--classes⟧ takes one band of labels, as in FILE#1",
                    opening->name->whole, layer->band_count);
    const Cube *own = &layer->source->cube;
    if (!opening->name->bands && !cube_check_alpha(own, layer->bands, layer->band_count, &(Error){0}))
        return FAIL(error, STATUS_FILE,
                    "%s: band ⟨%" PRId64 "⟩ seems to be alpha, and would mark every opaque pixel; name the "
                    "bands that are meant, as in %s#1",
                    opening->name->whole, own->alpha.band + 1, opening->name->whole);
    if (own->unusable.nodata && !layer_excludes(layer))
        return FAIL(error, STATUS_FILE, "%s", own->unusable.nodata);
    return align_raster(opening, error);
}

bool layer_file_open(InputLayers *layers, const LayerRequest *request, const LayerName *name, Layer *layer,
                     Error *error)
{
    const Opening opening = {layers, request, request->context->settings, &request->cube->cube, name, layer};
    return layer_name_is_vector(name) ? open_vector(&opening, error) : open_raster(&opening, error);
}
