#include "io/gdal/raster/mask_reader.h"

#include "core/samples.h"
#include "io/common/scratch.h"

#include <stdlib.h>

// A mask is read in pieces of this many pixels, after each of which GDAL's cache is emptied.
enum { PIECE_PIXELS = 1 << 18 };

bool has_gdal_mask(GDALRasterBandH band)
{
    const int flags = GDALGetMaskFlags(band);
    return !(flags & (GMF_ALL_VALID | GMF_ALPHA)) && flags != GMF_NODATA;
}

typedef struct {
    Reader reader;
    const RasterMask *mask;
    const int64_t *bands;
    int64_t band_count;
    Reader *alpha;
    GDALDatasetH dataset; // opened by the first read, so that GDAL ties it to the thread that uses it
    Scratch scratch;
} MaskReader;

static bool apply_alpha(const MaskReader *self, Window window, uint8_t *valid, Error *error)
{
    const Cube *cube = &self->mask->whole->cube;
    const Strides strides = dense_strides(cube->interleave, window, self->mask->alpha_count);
    if (!self->alpha->read(self->alpha, window, self->scratch.data, error))
        return false;
    for (int64_t band = 0; band < self->mask->alpha_count; band++)
        for (int64_t line = 0; line < window.lines; line++)
            for (int64_t sample = 0; sample < window.samples; sample++) {
                const int64_t index = line * strides.line + sample * strides.sample + band * strides.band;
                valid[line * window.samples + sample] &=
                    sample_minus(self->scratch.data, cube->type, index, 0) != 0;
            }
    return true;
}

static bool apply_band_mask(const MaskReader *self, GDALRasterBandH band, Window window, uint8_t *valid)
{
    GDALRasterBandH mask_band = GDALGetMaskBand(band);
    const uint8_t *mask_values = self->scratch.data;
    const int64_t step = max64(PIECE_PIXELS / window.samples, 1);
    for (int64_t done = 0; done < window.lines; done += step) {
        const int lines = (int)min64(step, window.lines - done), samples = (int)window.samples;
        const CPLErr result =
            GDALRasterIO(mask_band, GF_Read, (int)window.sample, (int)(window.line + done), samples, lines,
                         self->scratch.data, samples, lines, GDT_Byte, 0, 0);
        GDALFlushRasterCache(mask_band);
        GDALFlushCache(self->dataset); // a mask may be computed from the pixels
        if (result != CE_None)
            return false;
        for (int64_t i = 0; i < lines * window.samples; i++)
            valid[done * window.samples + i] &= mask_values[i] != 0;
    }
    return true;
}

static bool apply_gdal_masks(MaskReader *self, Window window, uint8_t *valid, Error *error)
{
    const RasterMask *mask = self->mask;
    const Cube *cube = &mask->whole->cube;
    Trap trap;
    trap_begin_locked_if(&trap, mask->drivers == DRIVERS_RASTER); // a VRT may open netCDF or HDF5
    if (!self->dataset)
        self->dataset = dataset_open(cube->path, mask->drivers, NULL);
    bool ok = self->dataset && GDALGetRasterCount(self->dataset) == cube->bands;
    bool any = false;
    for (int64_t i = 0; ok && i < self->band_count; i++) {
        GDALRasterBandH band = GDALGetRasterBand(self->dataset, mask->numbers[self->bands[i]]);
        const bool shared = GDALGetMaskFlags(band) & GMF_PER_DATASET;
        if (has_gdal_mask(band) && !(shared && any))
            ok = apply_band_mask(self, band, window, valid);
        any |= shared;
    }
    return trap_conclude(&trap, ok, cube->path, "its mask is damaged", error);
}

static bool read_mask(Reader *reader, Window window, void *values, Error *error)
{
    MaskReader *self = (MaskReader *)reader;
    const RasterMask *mask = self->mask;
    const Cube *cube = &mask->whole->cube;
    const int64_t pixels = window.lines * window.samples;
    const int64_t bytes = pixels * max64(mask->alpha_count * type_bytes(cube->type), 1);
    if (!scratch_reserve(&self->scratch, bytes, cube->path, error))
        return false;
    memset(values, 1, (size_t)pixels);
    if (self->alpha && !apply_alpha(self, window, values, error))
        return false;
    return !mask->gdal_masks || apply_gdal_masks(self, window, values, error);
}

static void close_mask(Reader *reader)
{
    MaskReader *self = (MaskReader *)reader;
    if (self->alpha)
        self->alpha->close(self->alpha);
    dataset_close(self->dataset, self->mask->drivers == DRIVERS_RASTER);
    free(self->scratch.data);
    free(self);
}

Reader *raster_mask_open(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const RasterMask *mask = (const RasterMask *)source;
    const Source *whole = mask->whole;
    MaskReader *self = reader_alloc(sizeof *self, whole->cube.path, error);
    if (!self)
        return NULL;
    *self = (MaskReader){.reader = {.read = read_mask, .close = close_mask},
                         .mask = mask,
                         .bands = bands,
                         .band_count = band_count};
    if (mask->alpha_count)
        self->alpha = whole->open_reader(whole, mask->alphas, mask->alpha_count, error);
    if (self->alpha || !mask->alpha_count)
        return &self->reader;
    free(self);
    return NULL;
}
