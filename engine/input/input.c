#include "engine/input/input.h"

#include "engine/input/fill.h"
#include "engine/results/estimate.h"
#include "io/source.h"

#include <inttypes.h>

// `complaint` says why a piece of metadata cannot be used, or is NULL.
static bool usable(const char *complaint, Error *error)
{
    return !complaint || FAIL(error, STATUS_FILE, "%s", complaint);
}

static bool lacks(const Cube *cube, const char *complaint, const char *what, Error *error)
{
    return usable(complaint, error) && FAIL(error, STATUS_FILE, "%s: has no %s", cube->path, what);
}

static bool check_band_choice(const Settings *settings, const Cube *cube, Error *error)
{
    for (int64_t i = 0; i < settings->bands.count; i++)
        if (settings->bands.ranges[i].last > cube->bands)
            return FAIL(error, STATUS_OPTIONS,
                        "%s: ⟦--bands⟧ names band ⟨%" PRId64 "⟩, but the cube has %" PRId64, cube->path,
                        settings->bands.ranges[i].last, cube->bands);
    if (settings->bands.good && !cube->good)
        return lacks(cube, cube->unusable.good, "bad band list (bbl) for ⟦--bands good⟧; list the bands",
                     error);
    if (settings->wavelengths.of_methane && !cube->wavelengths)
        return lacks(cube, cube->unusable.wavelengths, "wavelengths, which a gas's absorption needs", error);
    if (settings->wavelengths.count && !cube->wavelengths)
        return lacks(cube, cube->unusable.wavelengths, "wavelengths for ⟦--wavelengths⟧; use ⟦--bands⟧",
                     error);
    return true;
}

static bool choose_bands(Input *input, const Settings *settings, Error *error)
{
    const Cube *cube = &input->source->cube;
    int64_t *bands = arena_alloc(&input->arena, cube->bands, sizeof *bands, error), count = 0;
    if (!bands || !check_band_choice(settings, cube, error))
        return false;
    for (int64_t band = 0; band < cube->bands; band++)
        if (settings_choose_band(settings, band, cube->wavelengths ? cube->wavelengths[band] : NAN) &&
            (!settings->bands.good || cube->good[band]))
            bands[count++] = band;
    if (!count && settings->wavelengths.of_methane)
        return FAIL(
            error, STATUS_FILE,
            "%s: has no chosen band from 2122 to 2485 nm, where methane absorbs; give ⟦--wavelengths⟧",
            cube->path);
    if (!count)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: ⟦--bands⟧ and ⟦--wavelengths⟧ leave no band; ⟪`hsicov info` shows what it has⟫",
                    cube->path);
    input->heeds_bad_bands = !bands_are_named(&settings->bands);
    input->selection.good = input->heeds_bad_bands ? cube->good : NULL;
    if (input->heeds_bad_bands && settings->nodata.kind != NODATA_NONE &&
        !cube_check_alpha(cube, bands, count, error))
        return false;
    return input_use_bands(input, bands, count, error);
}

static const double *pick(Input *input, const double *values, double otherwise, Error *error)
{
    const SumsHeader *header = &input->header;
    double *picked = arena_alloc(&input->arena, header->bands, sizeof *picked, error);
    for (int64_t i = 0; picked && i < header->bands; i++)
        picked[i] = values ? values[header->source_bands[i]] : otherwise;
    return picked;
}

bool input_use_bands(Input *input, const int64_t *bands, int64_t count, Error *error)
{
    const Cube *cube = &input->source->cube;
    SumsHeader *header = &input->header;
    header->bands = count;
    header->source_bands = input->selection.bands =
        arena_copy(&input->arena, bands, count, sizeof *bands, error);
    if (!header->source_bands)
        return false;
    header->gains = pick(input, cube->gains, 1, error);
    header->offsets = pick(input, cube->offsets, 0, error);
    if (cube->wavelengths)
        header->wavelengths = pick(input, cube->wavelengths, 0, error);
    return !error->status;
}

bool input_keep_bands_of(Input *input, const SumsHeader *other, Error *error)
{
    const SumsHeader *header = &input->header;
    int64_t *shared = arena_alloc(&input->arena, header->bands, sizeof *shared, error), count = 0;
    if (!shared)
        return false;
    for (int64_t i = 0; other->cube_bands == header->cube_bands && i < header->bands; i++)
        if (header_find_band(other, header->source_bands[i]) >= 0)
            shared[count++] = header->source_bands[i];
    return !count || input_use_bands(input, shared, count, error);
}

bool input_follow(Input *input, const SumsHeader *first, const Settings *settings, Error *error)
{
    input->header.noise = first->noise;
    if (first->scaled && !input_use_scaling(input, error))
        return false;
    const bool saved_sums_chose_bands = settings->stats || settings->noise_stats;
    return !saved_sums_chose_bands || input_keep_bands_of(input, first, error);
}

bool input_use_scaling(Input *input, Error *error)
{
    input->header.scaled = true;
    return usable(input->source->cube.unusable.scaling, error);
}

static bool choose_range(const Cube *cube, const char *what, Range range, int64_t size, int64_t *first,
                         int64_t *count, Error *error)
{
    *first = range.last ? range.first - 1 : 0;
    *count = (range.last ? range.last : size) - *first;
    return range.last <= size ||
           FAIL(error, STATUS_OPTIONS, "%s: --%s goes to %" PRId64 ", but the cube has %" PRId64 " %s",
                cube->path, what, range.last, size, what);
}

// The stream knows the layers and the groups only from the selection.
static void select_layers(Input *input)
{
    input->selection.layers = (Layers){.items = input->layers.items,
                                       .count = input->layers.count,
                                       .aligning_bytes = input->layers.aligning_bytes,
                                       .column_width = input->header.column_width,
                                       .ids = input->header.ids,
                                       .groups = input->header.groups};
}

bool input_add_mask(Input *input, LayerRole role, Source *mask, Error *error)
{
    const bool added = input_layers_add(&input->layers, role, mask, error);
    select_layers(input);
    return added;
}

bool input_add_classes(Input *input, Source *labels, const int64_t *ids, int64_t count, Error *error)
{
    const bool added = input_layers_add(&input->layers, LAYER_CLASSES, labels, error);
    input->header.grouping = GROUPING_CLASSES;
    input->header.ids = ids;
    input->header.groups = count;
    select_layers(input);
    return added;
}

// A class may be drawn in a vector file and yet get no pixel. A classifier would give its ground to other
// classes, so it gets an empty group, which is refused unless another cube of the pool fills it.
static bool heed_drawn_classes(Input *input, const Settings *settings, Error *error)
{
    InputLayers *layers = &input->layers;
    SumsHeader *header = &input->header;
    int64_t *ids = arena_alloc(&input->arena, header->groups + MAX_MAP_LABEL, sizeof *ids, error);
    if (!ids)
        return false;
    int64_t found = 0, empty = 0, last_empty = 0;
    for (int64_t label = 1; label <= MAX_MAP_LABEL; label++) {
        for (; found < header->groups && header->ids[found] <= label; found++)
            ids[found + empty] = header->ids[found];
        if (layers->drawn_classes[label] && (!found || header->ids[found - 1] != label))
            last_empty = ids[found + empty++] = label;
    }
    if (empty && !model_classifies(&model_kinds[settings->method])) {
        const char *warning =
            arena_format(&layers->arena, error,
                         "%s: no pixel of %s has class %" PRId64 "%s, so the result has no such group",
                         settings->classes, header->origin, last_empty, empty > 1 ? ", among others" : "");
        return warning && paths_add(&layers->warnings, warning, &layers->arena, error);
    }
    if (header->names.count) // The classifier goes by the names itself.
        return true;
    for (; found < header->groups; found++)
        ids[found + empty] = header->ids[found];
    header->ids = ids;
    header->groups += empty;
    return true;
}

static bool find_classes(Input *input, const Settings *settings, Error *error)
{
    const Layer *classes = &input->layers.items[input->layers.count - 1];
    int64_t *labels = NULL;
    if (!layer_find_labels(classes, &labels, &input->header.groups, &input->arena, error))
        return false;
    input->header.grouping = GROUPING_CLASSES;
    input->header.ids = labels;
    input->header.names = input->layers.class_names;
    if (!input->header.groups)
        return FAIL(error, STATUS_FILE, "%s: has no label other than 0", classes->source->cube.path);
    if (input->layers.drawn_classes && !heed_drawn_classes(input, settings, error))
        return false;
    select_layers(input);
    return true;
}

// With a width of 0 there is one group, whose id is 0.
bool input_use_columns(Input *input, int64_t width, Error *error)
{
    const Window bounds = input->selection.bounds;
    const int64_t count = width ? divide_up(bounds.samples, width) : 1;
    if (count > MAX_GROUPS)
        return FAIL(error, STATUS_OPTIONS, "%s: ⟦--columns⟧ makes more groups than the limit of %d",
                    input->header.origin, MAX_GROUPS);
    int64_t *ids = arena_alloc(&input->arena, count, sizeof *ids, error);
    for (int64_t i = 0; ids && width && i < count; i++)
        ids[i] = bounds.sample + 1 + i * width;
    input->header.grouping = width ? GROUPING_COLUMNS : GROUPING_NONE;
    input->header.column_width = width;
    input->header.groups = count;
    input->header.ids = ids;
    select_layers(input);
    return ids;
}

static bool choose_pixels(Input *input, const Context *context, Error *error)
{
    const Settings *settings = context->settings;
    const Cube *cube = &input->source->cube;
    Window *bounds = &input->selection.bounds;
    if (!choose_range(cube, "lines", settings->lines, cube->lines, &bounds->line, &bounds->lines, error))
        return false;
    if (!choose_range(cube, "samples", settings->samples, cube->samples, &bounds->sample, &bounds->samples,
                      error))
        return false;
    if (!input_layers_open(&input->layers, &(LayerRequest){context, input->source, *bounds, &input->watch},
                           error))
        return false;
    return settings->classes ? find_classes(input, settings, error)
                             : input_use_columns(input, settings->columns, error);
}

static bool leaves_nodata_to_file(const Settings *settings)
{
    return settings->nodata.kind == NODATA_FROM_HEADER && !settings->nodata.complete &&
           !settings->nodata.fill.count;
}

static bool choose_validity(Input *input, const Settings *settings, Error *error)
{
    const Cube *cube = &input->source->cube;
    Selection *selection = &input->selection;
    selection->nodata = nodata_choose(&cube->nodata, &settings->nodata, settings->nodata_bands,
                                      settings->valid_min, settings->valid_max);
    selection->validity = validity_of(cube->type, &selection->nodata);
    selection->fill_search = fill_search_for(selection, &settings->nodata);
    return !leaves_nodata_to_file(settings) || usable(cube->unusable.nodata, error);
}

static Arithmetic arithmetic_for(SampleType type, Precision precision)
{
    if (precision == PRECISION_SINGLE)
        return ARITHMETIC_SINGLE;
    return type_bytes(type) <= 2 ? ARITHMETIC_EXACT : ARITHMETIC_DOUBLE;
}

static ValueStorage storage_of(SampleType type)
{
    if (type == TYPE_FLOAT32)
        return STORAGE_FLOAT32;
    return type == TYPE_FLOAT64 ? STORAGE_FLOAT64 : STORAGE_INTEGER;
}

static bool adopt(Input *input, const Context *context, Source *source, Error *error)
{
    input->selection.source = input->source = source;
    if (!source || !context_admit(context, source, &input->watch, &input->arena, error))
        return false;
    const Settings *settings = context->settings;
    const Cube *cube = &source->cube;
    input->header =
        (SumsHeader){.origin = cube->path,
                     .cube_bands = cube->bands,
                     .scale_factor = cube->unusable.scaling ? UNKNOWN_SCALING : cube->scale_factor,
                     .arithmetic = arithmetic_for(cube->type, settings->precision),
                     .storage = storage_of(cube->type),
                     .unscaled = settings->scaled == TOGGLE_OFF,
                     .turned = cube->turned,
                     .noise = noise_neighbour(settings->noise)};
    if (!choose_validity(input, settings, error))
        return false;
    if (settings->scaled == TOGGLE_ON && !input_use_scaling(input, error))
        return false;
    if (settings->scaled == TOGGLE_AUTO && cube->unusable.band_scales)
        return FAIL(error, STATUS_FILE, "%s; or give ⟦--no-scaled⟧ for a result in stored units",
                    cube->unusable.band_scales);
    return choose_bands(input, settings, error) && choose_pixels(input, context, error);
}

bool input_adopt(Input *input, const Context *context, Source *source, Error *error)
{
    *input = (Input){0};
    return adopt(input, context, source, error);
}

bool input_watch(Input *input, Paths files, Error *error)
{
    for (int64_t i = 0; i < files.count; i++)
        if (files.items[i] && !watch_add(&input->watch, files.items[i], &input->arena, error))
            return false;
    return true;
}

// A header must not change between its parsing and the start of the watch.
static bool watch_before_opening(Input *input, const char *path, Error *error)
{
    SourceNames names;
    if (!source_names(path, &names, &input->arena, error))
        return false;
    return input_watch(input, (Paths){(const char **)names.files, names.file_count}, error);
}

static int64_t last_named_band(const BandChoice *bands)
{
    int64_t last = 0;
    for (int64_t i = 0; i < bands->count; i++)
        last = max64(last, bands->ranges[i].last);
    return last;
}

bool input_open(Input *input, const Context *context, const char *path, Error *error)
{
    *input = (Input){0};
    if (!watch_before_opening(input, path, error))
        return false;
    const SourceHints hints = {.variable = context->settings->variable,
                               .band_axis = (int)context->settings->band_axis,
                               .last_named_band = last_named_band(&context->settings->bands),
                               .overlaps = context->settings->window.outer > 0,
                               .nodata_given = !leaves_nodata_to_file(context->settings),
                               .through_gdal = context->settings->reader == READER_GDAL};
    return adopt(input, context, source_open(path, &hints, error), error);
}

void input_close(Input *input)
{
    input_layers_close(&input->layers);
    if (input->source)
        input->source->close(input->source);
    arena_free(&input->arena);
    *input = (Input){0};
}

bool input_check_bad_band_list(const Input *input, Error *error)
{
    const char *complaint = input->source->cube.unusable.good;
    return !input->heeds_bad_bands || !complaint ||
           FAIL(error, STATUS_FILE, "%s; or give ⟦--bands all⟧ to take every band as good", complaint);
}

void input_announce(const Input *input, const Context *context)
{
    const Cube *cube = &input->source->cube;
    if (context->ranks.rank)
        return;
    cube_warn(cube, &context->log);
    input_layers_announce(&input->layers, &context->log);
    if (context->settings->scaled == TOGGLE_ON && !cube_has_scaling(cube))
        log_say(&context->log, LEVEL_NOTICE,
                "%s: has no gains, offsets or scale factor, so ⟦--scaled⟧ changes nothing", cube->path);
    if (cube->nodata_notice && context->settings->nodata.kind == NODATA_FROM_HEADER)
        log_say(&context->log, LEVEL_NOTICE, "%s", cube->nodata_notice);
    for (int i = 0; i < input->selection.nodata.fill.count; i++)
        if (!fill_bits(cube->type, input->selection.nodata.fill.values[i]).held)
            log_say(&context->log, LEVEL_WARNING,
                    "%s: the ignore value %.15Lg is not one that %s can hold, so it matches nothing; if "
                    "there is fill, give its value as ⟦--nodata⟧",
                    cube->path, input->selection.nodata.fill.values[i], type_name(cube->type));
}
