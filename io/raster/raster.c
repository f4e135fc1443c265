#include "io/raster/raster.h"

#include "base/arena.h"
#include "base/c_locale.h"
#include "io/common/format.h"
#include "io/common/gdal_module.h"
#include "io/common/record.h"
#include "io/common/staged.h"
#include "io/common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { LABELS_AT_ONCE = 16384 };

struct Raster {
    Arena arena;
    const char *path;
    Window window;
    int64_t bands;
    int64_t value_bytes;
    int64_t *band_starts; // in bytes; each band's lines follow one another
    Staged *data;
    FILE *header; // ENVI only
    atomic_int_fast64_t values_written;
    bool finished;
};

static bool put_points_and_rpc(FILE *header, const Georeference *georeference, Arena *arena, Error *error)
{
    if (georeference->rpc) {
        // The last three are a tile's offsets and a flag, all 0.
        double numbers[RPC_COUNT + 3] = {0};
        memcpy(numbers, georeference->rpc, RPC_COUNT * sizeof *numbers);
        put_envi_numbers(header, "rpc info", numbers, COUNT_OF(numbers));
    }
    if (!georeference->point_count)
        return true;
    double *numbers = arena_alloc(arena, 4 * georeference->point_count, sizeof *numbers, error);
    if (!numbers)
        return false;
    for (int64_t i = 0; i < georeference->point_count; i++) {
        const ControlPoint point = georeference->points[i];
        memcpy(numbers + 4 * i, (double[]){point.sample + 1, point.line + 1, point.y, point.x},
               4 * sizeof *numbers);
    }
    put_envi_numbers(header, "geo points", numbers, 4 * georeference->point_count);
    return true;
}

static void put_spectral_keys(FILE *header, const Cube *cube)
{
    if (cube->wavelengths) {
        fputs("wavelength units = Nanometers\n", header);
        put_envi_numbers(header, "wavelength", cube->wavelengths, cube->bands);
    }
    if (cube->fwhm)
        put_envi_numbers(header, "fwhm", cube->fwhm, cube->bands);
    if (cube->good) {
        fputs("bbl = {", header);
        for (int64_t band = 0; band < cube->bands; band++) {
            put_envi_separator(header, band);
            putc(cube->good[band] ? '1' : '0', header);
        }
        fputs("}\n", header);
    }
    if (cube->gains)
        put_envi_numbers(header, "data gain values", cube->gains, cube->bands);
    if (cube->offsets)
        put_envi_numbers(header, "data offset values", cube->offsets, cube->bands);
    if (cube->scale_factor != 1) {
        fputs("reflectance scale factor = ", header);
        put_short_number(header, cube->scale_factor);
        putc('\n', header);
    }
}

// Without GDAL the map keys cannot be shifted, so they hold only for a raster that starts where its input
// does.
static bool put_unread_keys(FILE *header, const char *path, const RasterLayout *layout, Error *error)
{
    if (layout->window.line || layout->window.sample)
        return gdal_refuse_as_absent(
            path, "map info cannot be moved without it, so start at the cube's first line and sample", error);
    fputs(layout->georeference.unread_keys, header);
    return true;
}

static void put_class_name(FILE *file, Legend legend, int64_t label, bool in_xml)
{
    const char *name = label ? class_name(legend.names, label) : "Unclassified";
    if (!name)
        fprintf(file, "class %" PRId64, label);
    else if (in_xml)
        put_xml_text(file, name);
    else
        put_envi_text(file, name, ",");
}

static void put_class_keys(FILE *header, Legend legend)
{
    fprintf(header, "classes = %" PRId64 "\nclass names = {", legend.last + 1);
    for (int64_t label = 0; label <= legend.last; label++) {
        put_envi_separator(header, label);
        put_class_name(header, legend, label, false);
    }
    fputs("}\nclass lookup = {", header);
    for (int64_t label = 0; label <= legend.last; label++) {
        const Colour colour = class_colour(label);
        put_envi_separator(header, label);
        fprintf(header, "%d, %d, %d", colour.rgb[0], colour.rgb[1], colour.rgb[2]);
    }
    fputs("}\n", header);
}

// A GeoTIFF has no place for the names that GDAL would read, so they go beside it, as GDAL itself puts them.
static bool write_categories(Staged *tiff, Legend legend, Error *error)
{
    FILE *file = staged_add_sidecar(tiff, ".aux.xml", error);
    if (!file)
        return false;
    fputs("<PAMDataset>\n<PAMRasterBand band=\"1\">\n<CategoryNames>\n", file);
    for (int64_t label = 0; label <= legend.last; label++) {
        fputs("<Category>", file);
        put_class_name(file, legend, label, true);
        fputs("</Category>\n", file);
    }
    fputs("</CategoryNames>\n</PAMRasterBand>\n</PAMDataset>\n", file);
    return true;
}

static bool put_envi_header(FILE *header, const char *path, const RasterLayout *layout, Error *error)
{
    static const int types[] = {[1] = ENVI_UINT8, [2] = ENVI_UINT16, [4] = ENVI_FLOAT32};
    put_envi_layout(header, layout->window.samples, layout->window.lines, layout->bands,
                    types[legend_value_bytes(layout->legend)]);
    fprintf(header, "data ignore value = %s\n", layout->legend.last ? "0" : "nan");
    if (layout->description) {
        fputs("description = {", header);
        put_envi_text(header, layout->description, "");
        fputs("}\n", header);
    }
    if (layout->band_names) {
        fputs("band names = {", header);
        for (int64_t band = 0; band < layout->bands; band++) {
            put_envi_separator(header, band);
            put_envi_text(header, layout->band_names[band], ",");
        }
        fputs("}\n", header);
    }
    if (layout->legend.last)
        put_class_keys(header, layout->legend);
    if (layout->spectral)
        put_spectral_keys(header, layout->spectral);
    if (layout->georeference.unread_keys)
        return put_unread_keys(header, path, layout, error);
    if (!layout->georeference.has_transform)
        return true;
    const GdalCalls *gdal = gdal_load(path, error);
    return gdal && gdal->write_map_keys(header, path, layout, error);
}

static bool describe_envi(Raster *raster, const RasterLayout *layout, Error *error)
{
    const locale_t host = c_locale_enter();
    const bool ok = put_envi_header(raster->header, raster->path, layout, error) &&
                    put_points_and_rpc(raster->header, &layout->georeference, &raster->arena, error);
    c_locale_leave(host);
    return ok;
}

// GDAL writes no pixels. They go straight to their places in the file, so they pass through no cache, and
// several threads can write at once.
static bool describe(Raster *raster, const RasterLayout *layout, Error *error)
{
    if (raster->header)
        return describe_envi(raster, layout, error);
    if (!gdal_is_installed())
        return gdal_refuse_as_absent(raster->path, "name an .img file, which is written as ENVI", error);
    if (layout->legend.last && !write_categories(raster->data, layout->legend, error))
        return false;
    const GdalCalls *gdal = gdal_load(raster->path, error);
    return gdal &&
           gdal->lay_out_tiff(staged_alias(raster->data), raster->path, layout, raster->band_starts, error);
}

static bool open_files(Raster *raster, const RasterLayout *layout, Error *error)
{
    const Format format = format_of(raster->path);
    if (format != FORMAT_ENVI && format != FORMAT_TIFF)
        return FAIL(error, STATUS_OPTIONS, "%s: not a format for rasters; use .img, .dat, .bin or .tif",
                    raster->path);
    raster->data = staged_open(raster->path, error);
    if (!raster->data)
        return false;
    const int64_t band_bytes = layout->window.lines * layout->window.samples * raster->value_bytes;
    if (format == FORMAT_ENVI) {
        raster->header = staged_add_header(raster->data, error);
        if (!raster->header)
            return false;
        for (int64_t band = 0; band < layout->bands; band++)
            raster->band_starts[band] = band * band_bytes;
    }
    // Space is reserved first, as GDAL's message on a full disk would not name the cause.
    if (!staged_reserve(raster->data, layout->bands * band_bytes, error))
        return false;
    RasterLayout cropped = *layout;
    if (!georeference_crop(&cropped.georeference, layout->window.line, layout->window.sample, &raster->arena,
                           error))
        return false;
    if (!describe(raster, &cropped, error))
        return false;
    // GDAL gives the space back as it creates a GeoTIFF.
    return format == FORMAT_ENVI ||
           staged_reserve(raster->data, raster->band_starts[layout->bands - 1] + band_bytes, error);
}

Raster *raster_open(const char *path, const RasterLayout *layout, Error *error)
{
    Arena arena = {0};
    Raster *raster = arena_alloc(&arena, 1, sizeof *raster, error);
    if (!raster)
        return NULL;
    *raster = (Raster){.arena = arena,
                       .window = layout->window,
                       .bands = layout->bands,
                       .value_bytes = legend_value_bytes(layout->legend)};
    raster->path = arena_format(&raster->arena, error, "%s", path);
    raster->band_starts = arena_alloc(&raster->arena, layout->bands, sizeof *raster->band_starts, error);
    if (raster->path && raster->band_starts && open_files(raster, layout, error))
        return raster;
    raster_close(raster);
    return NULL;
}

static bool write_values(const Raster *raster, const float *values, int64_t count, int64_t offset,
                         Error *error)
{
    const int64_t size = raster->value_bytes;
    if (size == sizeof *values)
        return staged_write_at(raster->data, values, count * size, offset, error);
    uint8_t bytes[2 * LABELS_AT_ONCE];
    for (int64_t first = 0; first < count; first += LABELS_AT_ONCE) {
        const int64_t labels = min64(LABELS_AT_ONCE, count - first);
        // A label of one byte has its second overwritten by the next.
        for (int64_t i = 0; i < labels; i++)
            memcpy(bytes + i * size, &(uint16_t){isnan(values[first + i]) ? 0 : (uint16_t)values[first + i]},
                   2);
        if (!staged_write_at(raster->data, bytes, labels * size, offset + first * size, error))
            return false;
    }
    return true;
}

bool raster_write_band(Raster *raster, int64_t band, Window window, const float *values, Error *error)
{
    const Window inside = window_intersection(window, raster->window);
    if (inside.lines != window.lines || inside.samples != window.samples)
        return FAIL(error, STATUS_FILE, "%s: a block lies outside the raster; report this bug", raster->path);
    const Window whole = raster->window;
    const int64_t size = raster->value_bytes, run = window.samples == whole.samples ? window.lines : 1;
    for (int64_t line = 0; line < window.lines; line += run) {
        const int64_t pixel =
            (window.line + line - whole.line) * whole.samples + window.sample - whole.sample;
        if (!write_values(raster, values + line * window.samples, run * window.samples,
                          raster->band_starts[band] + pixel * size, error))
            return false;
    }
    atomic_fetch_add(&raster->values_written, window.lines * window.samples);
    return true;
}

bool raster_write(Raster *raster, Window window, const float *values, Error *error)
{
    for (int64_t band = 0; band < raster->bands; band++)
        if (!raster_write_band(raster, band, window, values + band * window.lines * window.samples, error))
            return false;
    return true;
}

bool raster_add_record(Raster *raster, const RunRecord *record, Error *error)
{
    Paths keys;
    if (!record_list_keys(record, &keys, &raster->arena, error))
        return false;
    if (raster->header) {
        record_put_envi(raster->header, keys);
        return true;
    }
    const GdalCalls *gdal = gdal_load(raster->path, error);
    return gdal && gdal->add_tiff_keys(staged_alias(raster->data), raster->path, keys, error);
}

bool raster_finish(Raster *raster, Toggle sync, Error *error)
{
    // What was never written would read as zeros.
    if (atomic_load(&raster->values_written) < raster->bands * raster->window.lines * raster->window.samples)
        return FAIL(error, STATUS_FILE, "%s: some pixels were never written; report this bug", raster->path);
    raster->finished = staged_finish(raster->data, sync, error);
    return raster->finished;
}

bool raster_publish(Raster *raster, Error *error)
{
    if (!raster->finished)
        return FAIL(error, STATUS_FILE, "%s: is not complete, so it was not written", raster->path);
    return staged_publish(raster->data, error);
}

void raster_close(Raster *raster)
{
    if (!raster)
        return;
    staged_close(raster->data);
    arena_free(&raster->arena);
}
