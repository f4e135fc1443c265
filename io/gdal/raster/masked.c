#include "io/gdal/raster/masked.h"

#include "io/common/scratch.h"
#include "io/common/spill.h"
#include "io/gdal/raster/mask_reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DATASET_BYTES = 4 << 20 }; // for an open dataset, and one piece of its mask

typedef struct {
    Reader reader;
    const Cube *cube;
    int64_t band_count;
    Reader *values, *mask; // `mask` is NULL unless the raster is itself a mask or labels.
    Scratch valid;
    int64_t stored[]; // the bands, counted with the alpha bands
} BandReader;

static bool read_bands(Reader *reader, Window window, void *values, Error *error)
{
    BandReader *self = (BandReader *)reader;
    if (!self->values->read(self->values, window, values, error))
        return false;
    if (!self->mask)
        return true;
    const int64_t pixels = window.lines * window.samples, size = type_bytes(self->cube->type);
    if (!scratch_reserve(&self->valid, pixels, self->cube->path, error) ||
        !self->mask->read(self->mask, window, self->valid.data, error))
        return false;
    const uint8_t *valid = self->valid.data;
    const Strides strides = dense_strides(self->cube->interleave, window, self->band_count);
    for (int64_t i = 0; i < pixels; i++)
        for (int64_t band = 0; !valid[i] && band < self->band_count; band++) {
            const int64_t pixel = i / window.samples * strides.line + i % window.samples * strides.sample;
            memset((char *)values + (pixel + band * strides.band) * size, 0, (size_t)size);
        }
    return true;
}

static void close_bands(Reader *reader)
{
    BandReader *self = (BandReader *)reader;
    if (self->values)
        self->values->close(self->values);
    if (self->mask)
        self->mask->close(self->mask);
    free(self->valid.data);
    free(self);
}

static Reader *open_bands(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const FileSource *opened = (const FileSource *)source;
    const RasterMask *masked = opened->format;
    BandReader *self =
        reader_alloc(sizeof *self + (size_t)band_count * sizeof *bands, source->cube.path, error);
    if (!self)
        return NULL;
    *self = (BandReader){{read_bands, close_bands, NULL}, &source->cube, .band_count = band_count};
    for (int64_t i = 0; i < band_count; i++)
        self->stored[i] = masked->numbers[bands[i]] - 1;
    self->values = masked->whole->open_reader(masked->whole, self->stored, band_count, error);
    if (self->values && opened->hints.layer)
        self->mask = raster_mask_open(&masked->source, bands, band_count, error);
    if (self->values && (self->mask || !opened->hints.layer))
        return &self->reader;
    close_bands(&self->reader);
    return NULL;
}

static bool get_georeference(const FileSource *opened, Georeference *georeference, Arena *arena, Error *error)
{
    const FileSource *whole = (const FileSource *)((const RasterMask *)opened->format)->whole;
    return whole->georeference(whole, georeference, arena, error);
}

static void release(FileSource *opened)
{
    Source *whole = ((RasterMask *)opened->format)->whole;
    whole->close(whole);
}

// In an alpha band, most values that are not 0 are the same one. This tests that on a few lines of bytes.
static bool is_mostly_opaque(const Source *source, int64_t band)
{
    enum { LINES = 3, SAMPLES = 1024 };
    const Cube *cube = &source->cube;
    const int64_t samples = min64(cube->samples, SAMPLES);
    int64_t histogram[UINT8_MAX + 1] = {0}, shown = 0, commonest = 0;
    Error ignored = {0}; // The run reports a failure when it reads the pixels.
    Reader *reader = source->open_reader(source, &band, 1, &ignored);
    for (int64_t i = 1; reader && i <= LINES; i++) {
        uint8_t values[SAMPLES] = {0};
        reader->read(reader,
                     (Window){cube->lines * i / (LINES + 1), 1, (cube->samples - samples) / 2, samples},
                     values, &ignored);
        for (int64_t sample = 0; sample < samples; sample++)
            if (values[sample]) {
                shown++;
                commonest = max64(commonest, ++histogram[values[sample]]);
            }
    }
    if (reader)
        reader->close(reader);
    return 2 * commonest >= shown;
}

// GDAL marks the fourth of four bands of bytes as alpha unless it is told otherwise, though it is often near
// infrared.
static bool check_fourth_band(FileSource *opened, const Source *whole, int64_t alpha, Error *error)
{
    Cube *cube = &opened->source.cube;
    if (cube->type != TYPE_UINT8 || whole->cube.bands != 4 || alpha != 3 || is_mostly_opaque(whole, alpha))
        return true;
    cube->alpha.band = -1;
    cube->alpha.doubt = arena_format(&opened->arena, error,
                                     "%s: band ⟨4⟩ is marked as alpha, but varies as data do; give ⟦--bands "
                                     "1-4⟧ if it is data, or ⟦--bands 1-3⟧ if it is alpha",
                                     cube->path);
    return cube->alpha.doubt != NULL;
}

static bool wrap(FileSource *opened, RasterMask *masked, int64_t first_alpha, Error *error)
{
    Cube *cube = &opened->source.cube;
    const SourceHints hints = {.through_gdal = opened->hints.through_gdal, .pixels_only = true};
    masked->whole = opened->open_member(cube->path, &hints, error);
    if (!masked->whole)
        return false;
    spill_release(opened);
    if (opened->release)
        opened->release(opened);
    opened->format = masked;
    opened->release = release;
    opened->source.open_reader = open_bands;
    opened->georeference = get_georeference;
    // The mask's reader takes one more value for each pixel and alpha band, or one more byte.
    const int64_t mask_bytes =
        (masked->alpha_count ? cube->reader_bytes : 0) + (masked->gdal_masks ? DATASET_BYTES : 0);
    cube->bands -= masked->alpha_count;
    cube->reader_bytes += mask_bytes;
    cube->window_copies += divide_up(masked->alpha_count + 1, cube->bands);
    if (opened->hints.layer)
        return true;
    cube->nodata.mask = &masked->source;
    if (!masked->alpha_count)
        return true;
    cube->nodata_notice = arena_format(
        &opened->arena, error,
        "%s: band ⟨%" PRId64 "⟩ is marked as alpha, so it is the mask and not one of the %" PRId64 " bands",
        cube->path, first_alpha + 1, cube->bands);
    return cube->nodata_notice && check_fourth_band(opened, masked->whole, first_alpha, error);
}

const int *masked_wrap(FileSource *opened, GDALDatasetH dataset, Drivers drivers, Error *error)
{
    const Cube *cube = &opened->source.cube;
    RasterMask *masked = arena_alloc(&opened->arena, 1, sizeof *masked, error);
    int *numbers = arena_alloc(&opened->arena, cube->bands, sizeof *numbers, error);
    int64_t *alphas = arena_alloc(&opened->arena, cube->bands, sizeof *alphas, error);
    if (!masked || !numbers || !alphas)
        return NULL;
    *masked = (RasterMask){
        .source.open_reader = raster_mask_open, .drivers = drivers, .numbers = numbers, .alphas = alphas};
    // ISIS's masks are a valid range, which leaves a band with no data dead instead of masking every pixel.
    const bool masks_count = !EQUAL(cube->format, "ISIS3");
    for (int number = 1, kept = 0; number <= cube->bands; number++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, number);
        // An alpha band that was extracted by itself is what the file is for, and one that is asked for is
        // data.
        const bool is_data = (number == cube->bands && !kept) || opened->hints.last_named_band == cube->bands;
        if (GDALGetRasterColorInterpretation(band) == GCI_AlphaBand && !is_data) {
            alphas[masked->alpha_count++] = number - 1;
        } else {
            numbers[kept++] = number;
            masked->gdal_masks |= masks_count && has_gdal_mask(band);
        }
    }
    if (!masked->alpha_count && !masked->gdal_masks)
        return numbers;
    return wrap(opened, masked, alphas[0], error) ? numbers : NULL;
}
