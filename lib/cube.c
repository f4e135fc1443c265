#include "lib/cube.h"

#include "core/memory_source.h"
#include "io/attributes/meaning.h"

#include <inttypes.h>

// In the order of SampleType.
static const enum hsicov_type types[] = {HSICOV_UINT8,  HSICOV_INT8,   HSICOV_UINT16,  HSICOV_INT16,
                                         HSICOV_UINT32, HSICOV_INT32,  HSICOV_FLOAT32, HSICOV_UINT64,
                                         HSICOV_INT64,  HSICOV_FLOAT64};

enum hsicov_type cube_public_type(SampleType type)
{
    return types[type];
}

bool cube_find_type(enum hsicov_type given, SampleType *type, Error *error)
{
    for (*type = 0; *type < COUNT_OF(types); (*type)++)
        if (types[*type] == given)
            return true;
    return FAIL(error, STATUS_OPTIONS, "the type is not one of those in hsicov.h");
}

static MemoryArray array_of(const hsicov_array *array)
{
    return (MemoryArray){
        array->values, {array->strides[0], array->strides[1], array->strides[2]}, array->swapped != 0};
}

static HalfFormat half_of(const hsicov_cube *cube)
{
    const enum hsicov_type type = cube->pixels.type;
    return type == HSICOV_FLOAT16 ? HALF_FLOAT16 : type == HSICOV_BFLOAT16 ? HALF_BFLOAT16 : HALF_NONE;
}

bool cube_describe(const hsicov_cube *cube, Cube *shape, Error *error)
{
    *shape = (Cube){.lines = cube->lines,
                    .samples = cube->samples,
                    .bands = cube->bands,
                    .interleave = memory_interleave(array_of(&cube->pixels).steps)};
    if (!cube->pixels.values)
        return FAIL(error, STATUS_OPTIONS, "the cube has neither a path nor pixels");
    const bool empty = min64(min64(shape->lines, shape->samples), shape->bands) < 1;
    const bool too_long = max64(shape->lines, shape->samples) > MAX_SIDE || shape->bands > MAX_BANDS;
    if (empty || too_long || shape->lines * shape->samples > MAX_PIXELS)
        return FAIL(error, STATUS_OPTIONS, "lines and samples must be 1 to %d, and bands 1 to %d", MAX_SIDE,
                    MAX_BANDS);
    return cube_find_type(half_of(cube) ? HSICOV_FLOAT32 : cube->pixels.type, &shape->type, error);
}

static const Georeference *find_place(const Attributes *attributes, const Cube *cube, Arena *arena,
                                      Error *error)
{
    const Attribute *wkt = attributes_find(attributes, OWNER_ARRAY, "crs_wkt");
    Georeference place = {.has_transform = true, .wkt = wkt ? wkt->text : NULL};
    const Attribute *transform = attributes_find(attributes, OWNER_ARRAY, "GeoTransform");
    return attribute_numbers(transform, cube, 6, place.transform, error)
               ? arena_copy(arena, &place, 1, sizeof place, error)
               : NULL;
}

static bool apply_attributes(const Attributes *attributes, Source *source, Error *error)
{
    Cube *cube = &source->cube;
    const Source *mask = cube->nodata.mask;
    Problems problems = {0};
    attributes_describe(attributes, cube, &problems, memory_source_arena(source));
    cube->nodata.mask = mask;
    cube->place = find_place(attributes, cube, memory_source_arena(source), error);
    // A range that may be outdated must cut no pixel. The caller can check it with hsicov_get_validity.
    if (attributes_range_in_doubt(attributes, cube->type))
        cube->nodata.min = cube->nodata.max = (Bound){0};
    return !error->status && keep_problems(cube, &problems, memory_source_arena(source), error);
}

// The caller's own lists replace those of the attributes.
static void apply_lists(const hsicov_cube *given, const Attributes *attributes, Cube *cube)
{
    if (given->wavelengths) {
        cube->wavelengths = given->wavelengths;
        cube->unusable.wavelengths = NULL;
    }
    if (given->fwhm)
        cube->fwhm = given->fwhm;
    if (given->gains)
        cube->gains = given->gains;
    if (given->offsets)
        cube->offsets = given->offsets;
    // A faulty scale has lost its offset too, so gains alone mend it only where it had none.
    if (given->gains && (given->offsets || !attributes_find(attributes, OWNER_ARRAY, "add_offset")))
        cube->unusable.scaling = cube->unusable.band_scales = NULL;
}

static bool borrow(void *user, const void *token, Window window, MemoryArray lent[2], Error *error)
{
    const hsicov *handle = user;
    hsicov_array arrays[2] = {0};
    if (handle->lend(token, &(hsicov_window){window.line, window.lines, window.sample, window.samples},
                     arrays) ||
        !arrays[0].values)
        return FAIL(error, STATUS_FILE, MEMORY_PATH ": could not be read");
    lent[0] = array_of(&arrays[0]);
    lent[1] = array_of(&arrays[1]);
    return true;
}

// A fill value that the type cannot hold would match nothing, while what it was rounded to was summed.
static bool check_half_fill(const FillValues *fill, HalfFormat half, Error *error)
{
    for (int i = 0; half && i < fill->count; i++) {
        const float value = (float)fill->values[i];
        if (bits32_at(&value, 0) % (half == HALF_FLOAT16 ? 1u << 13 : 1u << 16))
            return FAIL(error, STATUS_OPTIONS,
                        MEMORY_PATH ": their type cannot hold %g; give ⟦--nodata⟧ the value as it is stored",
                        value);
    }
    return true;
}

static bool check_for_card(const hsicov *handle, const hsicov_cube *cube, SampleType type, Error *error)
{
    const hsicov_array *pixels = &cube->pixels;
    if (!handle->on_gpu)
        return !half_of(cube) || FAIL(error, STATUS_OPTIONS, "float16 and bfloat16 are read only on a GPU");
    if (cube->masked.values || pixels->swapped || handle->lend || handle->attributes.first)
        return FAIL(error, STATUS_OPTIONS,
                    "pixels on a GPU cannot be masked, swapped or lent, or have attributes");
    const int64_t addresses =
        (intptr_t)pixels->values | pixels->strides[0] | pixels->strides[1] | pixels->strides[2];
    if (addresses % (half_of(cube) ? 2 : type_bytes(type)))
        return FAIL(error, STATUS_OPTIONS, "pixels on a GPU must be aligned to their type");
    return check_half_fill(&handle->options.settings.nodata.fill, half_of(cube), error);
}

static bool open_pixels(hsicov *handle, const hsicov_cube *cube, Input *input)
{
    Error *error = &handle->error;
    Cube shape;
    if (!cube_describe(cube, &shape, error) || !check_for_card(handle, cube, shape.type, error))
        return false;
    Source *source =
        memory_source_open_array(array_of(&cube->pixels), array_of(&cube->masked), &shape, error);
    if (!source)
        return false;
    if (handle->on_gpu)
        memory_source_put_on_card(
            source,
            (CardArray){.half = half_of(cube), .card = handle->gpu.card, .stream = handle->gpu.stream});
    if (handle->lend)
        memory_source_borrow_from(source, borrow, handle);
    source->cube.wavelengths = cube->wavelengths; // widths among the attributes count only beside wavelengths
    if (handle->attributes.first && !apply_attributes(&handle->attributes, source, error)) {
        source->close(source);
        return false;
    }
    apply_lists(cube, &handle->attributes, &source->cube);
    if (!input_adopt(input, &handle->context, source, error))
        return false;
    // The nodata option replaces what a file declares, but not the caller's own mask.
    input->selection.nodata.mask = source->cube.nodata.mask;
    return true;
}

static Source *open_layer(const hsicov_cube *cube, const hsicov_array *array, const Input *input,
                          Error *error)
{
    const Cube *own = &input->source->cube;
    Cube shape = {.lines = own->lines, .samples = own->samples, .bands = 1};
    if (cube->lines != own->lines || cube->samples != own->samples)
        error_set(error, STATUS_OPTIONS,
                  "%s: has %" PRId64 " x %" PRId64 " pixels, but ⟪the mask or the labels have⟫ %" PRId64
                  " x %" PRId64,
                  own->path, own->lines, own->samples, cube->lines, cube->samples);
    if (error->status || !cube_find_type(array->type, &shape.type, error))
        return NULL;
    return memory_source_open_array(array_of(array), (MemoryArray){0}, &shape, error);
}

static bool check_labels(const hsicov_cube *cube, const Input *input, Error *error)
{
    if (input->header.grouping != GROUPING_NONE)
        return FAIL(error, STATUS_OPTIONS, "⟪the labels form⟫ groups, and so does ⟦--%s⟧; choose one",
                    input->header.column_width ? "columns" : "classes");
    bool valid = cube->ids && cube->id_count >= 1 && cube->id_count <= MAX_GROUPS;
    for (int64_t i = 0; valid && i < cube->id_count; i++)
        valid = fabs((double)cube->ids[i]) < 0x1p53 && (i == 0 || cube->ids[i] > cube->ids[i - 1]);
    return valid ||
           FAIL(error, STATUS_OPTIONS,
                "there must be 1 to %d labels, listed in rising order, and each under 2^53", MAX_GROUPS);
}

bool cube_open(hsicov *handle, const hsicov_cube *cube, Input *input)
{
    Error *error = &handle->error;
    *input = (Input){0};
    const bool opened =
        cube->path ? handle_blame_file(handle, input_open(input, &handle->context, cube->path, error))
                   : open_pixels(handle, cube, input);
    if (!opened)
        return false;
    if (cube->mask.values &&
        !input_add_mask(input, LAYER_MASK, open_layer(cube, &cube->mask, input, error), error))
        return false;
    if (handle->kept_out.values &&
        !input_add_mask(input, LAYER_STATS_EXCLUDE, open_layer(cube, &handle->kept_out, input, error), error))
        return false;
    if (!cube->labels.values)
        return true;
    if (!check_labels(cube, input, error))
        return false;
    input->header.names = handle->class_names;
    return input_add_classes(input, open_layer(cube, &cube->labels, input, error), cube->ids, cube->id_count,
                             error);
}
