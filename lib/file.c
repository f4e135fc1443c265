// The library's calls that describe a cube's file, and read its stored values.
#include "io/source.h"
#include "lib/cube.h"
#include "stream/invalid.h"

#include <string.h>

static bool needs_flags(const Nodata *nodata)
{
    return nodata->mask || nodata->band_fill || nodata->fill_needs_all_bands;
}

static void describe_validity(const Selection *selection, hsicov_description *description)
{
    Nodata nodata = selection->nodata;
    description->needs_flags = needs_flags(&nodata) || (nodata.default_fill != 0 &&
                                                        !fill_values_add(&nodata.fill, nodata.default_fill));
    hsicov_validity *validity = &description->validity;
    validity->min = nodata.min.given ? (double)nodata.min.value : -INFINITY;
    validity->max = nodata.max.given ? (double)nodata.max.value : INFINITY;
    for (int i = 0; i < nodata.fill.count; i++) {
        validity->fill[validity->fill_count++] = (double)nodata.fill.values[i];
        description->needs_flags |= (double)nodata.fill.values[i] != nodata.fill.values[i];
    }
}

static bool describe(const Input *input, hsicov_description *description, Arena *arena, Error *error)
{
    const Cube *cube = &input->source->cube;
    const SumsHeader *header = &input->header;
    Georeference place;
    if (!input_check_bad_band_list(input, error) || !source_georeference(input->source, &place, arena, error))
        return false;
    *description = (hsicov_description){cube->lines,
                                        cube->samples,
                                        cube->bands,
                                        cube_public_type(cube->type),
                                        (enum hsicov_interleave)cube->interleave,
                                        cube->chunk_lines,
                                        watch_digest(input->watch),
                                        .has_transform = place.has_transform};
    memcpy(description->transform, place.transform, sizeof place.transform);
    description->wkt = place.wkt && place.has_transform ? arena_format(arena, error, "%s", place.wkt) : NULL;
    describe_validity(&input->selection, description);
    hsicov_band *bands = arena_alloc(arena, cube->bands, sizeof *bands, error);
    for (int64_t band = 0; bands && band < cube->bands; band++) {
        const BandScaling scaling =
            header->unscaled || cube->unusable.scaling ? NO_SCALING : cube_scaling(cube, band);
        bands[band] = (hsicov_band){cube->wavelengths ? cube->wavelengths[band] : NAN,
                                    cube->fwhm ? cube->fwhm[band] : NAN, scaling.gain / scaling.factor,
                                    scaling.offset / scaling.factor, !cube->good || cube->good[band]};
    }
    description->band_list = bands;
    return !error->status;
}

int hsicov_describe(hsicov *handle, const char *path, hsicov_description *description)
{
    if (!handle_enter_to_read(handle, path && description))
        return handle_finish(handle);
    Input input;
    if (cube_open(handle, &(hsicov_cube){.path = path}, &input) &&
        describe(&input, description, &handle->arena, &handle->error))
        input_announce(&input, &handle->context);
    input_close(&input);
    return handle_finish(handle);
}

static bool read_source(const Source *source, const hsicov_part *part, Window window, void *values,
                        Error *error)
{
    Reader *reader = source->open_reader(source, part->bands, part->band_count, error);
    const bool ok = reader && reader->read(reader, window, values, error);
    if (reader)
        reader->close(reader);
    return ok;
}

static bool flag_invalid(const Selection *selection, const hsicov_part *part, Window window, Arena *arena,
                         Error *error)
{
    const Cube *cube = &selection->source->cube;
    const int64_t pixels = window.lines * window.samples, bands = part->band_count;
    uint16_t *counts = arena_alloc(arena, pixels, sizeof *counts, error);
    uint8_t *shown = arena_alloc(arena, pixels, 1, error);
    if (error->status ||
        (selection->nodata.mask && !read_source(selection->nodata.mask, part, window, shown, error)))
        return false;
    Validity rule = selection->validity;
    rule.bands = part->bands;
    validity_by_pixel(
        &rule, &(Slab){part->values, cube->interleave, window.lines, window.samples, bands, NULL}, counts);
    // Fill that needs all the bands is data in a pixel that has other values too.
    if (rule.fill_needs_all_bands) {
        rule.fill_count = 0;
        rule.band_fill = NULL;
    }
    const Strides strides = dense_strides(cube->interleave, window, bands);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        const bool whole = counts[pixel] == bands || (selection->nodata.mask && !shown[pixel]);
        const int64_t first = pixel / window.samples * strides.line + pixel % window.samples * strides.sample;
        for (int64_t band = 0, at = first; (whole || counts[pixel]) && band < bands;
             band++, at += strides.band)
            part->invalid[at] = whole || validity_rejects(&rule, part->values, at, band);
    }
    return true;
}

static bool read_part(const Input *input, const hsicov_part *part, Error *error)
{
    const Cube *cube = &input->source->cube;
    const Window window = {part->window.line, part->window.lines, part->window.sample, part->window.samples};
    if (watch_digest(input->watch) != part->stamp)
        return file_changed(cube->path, error);
    bool inside = window.line >= 0 && window.lines > 0 && window.lines <= cube->lines - window.line &&
                  window.sample >= 0 && window.samples > 0 &&
                  window.samples <= cube->samples - window.sample && part->band_count > 0;
    for (int64_t i = 0; i < part->band_count; i++)
        inside &= part->bands[i] > (i ? part->bands[i - 1] : -1) && part->bands[i] < cube->bands;
    if (!inside)
        return FAIL(error, STATUS_OPTIONS, "%s: the window must lie in the cube, and the bands must rise",
                    cube->path);
    Arena arena = {0};
    const bool ok = read_source(input->source, part, window, part->values, error) &&
                    (!part->invalid || flag_invalid(&input->selection, part, window, &arena, error));
    arena_free(&arena);
    return watch_conclude(input->watch, error) && ok;
}

int hsicov_read(hsicov *handle, const char *path, const hsicov_part *part)
{
    if (!handle_enter_to_read(handle, path && part && part->bands && part->values))
        return handle_finish(handle);
    Input input;
    if (cube_open(handle, &(hsicov_cube){.path = path}, &input))
        handle_blame_file(handle, read_part(&input, part, &handle->error));
    input_close(&input);
    return handle_finish(handle);
}
