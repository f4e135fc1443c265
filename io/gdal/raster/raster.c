#include "io/gdal/raster/raster.h"

#include "io/common/metadata.h"
#include "io/common/spill.h"
#include "io/gdal/map/georeference.h"
#include "io/gdal/raster/metadata.h"
#include "io/gdal/raster/storage.h"
#include "io/gdal/tiff/chunks.h"
#include "io/gdal/tiff/pages.h"

#include <math.h>

enum { PIECE_BYTES = 4 << 20 };

// GDAL's block cache is the whole process's, so it cannot be capped from here. A window is read in pieces of
// whole chunks, and the reader's blocks are dropped after each.
typedef struct {
    Drivers drivers;
    GDALDataType transfer;
    int64_t piece_lines, piece_samples, piece_bands;
    bool reopens;  // flushing a VRT does not reach the blocks of its members, but closing it does
    bool uncached; // blocks bypass GDAL's cache, whose aligned allocations would fragment the heap
    RasterStorage storage;
    TiffStorage tiff; // if hsicov decodes its chunks
} ClassicRaster;

typedef struct {
    Reader reader;
    const Cube *cube;
    const ClassicRaster *raster;
    GDALDatasetH dataset;
    int64_t band_count;
    Window touched; // bounds what was read since the dataset was opened
    char *block;    // if uncached
    int bands[];    // from 1
} RasterReader;

static bool attach(RasterReader *self)
{
    const Cube *cube = self->cube;
    GDALClose(self->dataset);
    self->dataset = dataset_open(cube->path, self->raster->drivers, NULL);
    return self->dataset && dataset_has_shape(self->dataset, cube);
}

// Decodes one band's blocks into a buffer of our own, and copies their part of `piece` to `corner`.
static bool read_blocks(RasterReader *self, int number, Window piece, char *corner, int64_t line_bytes)
{
    GDALRasterBandH band = GDALGetRasterBand(self->dataset, number);
    const GDALDataType stored = GDALGetRasterDataType(band);
    const int stored_size = GDALGetDataTypeSizeBytes(stored), size = (int)type_bytes(self->cube->type);
    int width = 1, height = 1;
    GDALGetBlockSize(band, &width, &height);
    if (!self->block)
        self->block = VSI_MALLOC3_VERBOSE((size_t)width, (size_t)height, (size_t)stored_size);
    const int64_t bottom = piece.line + piece.lines, right = piece.sample + piece.samples;
    for (int64_t top = piece.line, lines; top < bottom; top += lines) {
        lines = min64(bottom - top, height - top % height);
        for (int64_t left = piece.sample, samples; left < right; left += samples) {
            samples = min64(right - left, width - left % width);
            if (!self->block ||
                GDALReadBlock(band, (int)(left / width), (int)(top / height), self->block) != CE_None)
                return false;
            for (int64_t line = top; line < top + lines; line++)
                GDALCopyWords(self->block + (line % height * width + left % width) * stored_size, stored,
                              stored_size,
                              corner + (line - piece.line) * line_bytes + (left - piece.sample) * size,
                              self->raster->transfer, size, (int)samples);
        }
    }
    return true;
}

static bool read_cached(RasterReader *self, int *numbers, int count, Window piece, char *corner,
                        int64_t line_bytes, int64_t band_bytes)
{
    const int samples = (int)piece.samples, lines = (int)piece.lines;
    const CPLErr result = GDALDatasetRasterIOEx(
        self->dataset, GF_Read, (int)piece.sample, (int)piece.line, samples, lines, corner, samples, lines,
        self->raster->transfer, count, numbers, type_bytes(self->cube->type), line_bytes, band_bytes, NULL);
    // The bands are flushed one by one, as flushing the dataset would also free the driver's last decoded
    // chunk.
    const bool all = self->raster->piece_bands == self->cube->bands;
    for (int i = 0; i < (all ? self->cube->bands : count); i++)
        GDALFlushRasterCache(GDALGetRasterBand(self->dataset, all ? i + 1 : numbers[i]));
    return result == CE_None;
}

static bool read_piece(RasterReader *self, Window piece, int *bands, Brick to)
{
    const Window window = to.window;
    const ClassicRaster *raster = self->raster;
    const int64_t size = type_bytes(self->cube->type), line_bytes = window.samples * size;
    const int64_t band_bytes = window.lines * line_bytes;
    char *corner =
        to.values + (piece.line - window.line) * line_bytes + (piece.sample - window.sample) * size;
    const Window both = window_union(self->touched, piece);
    const bool fresh =
        !self->dataset ||
        (raster->reopens && (both.lines > raster->piece_lines || both.samples > raster->piece_samples));
    self->touched = fresh ? piece : both;
    if (fresh && !attach(self))
        return false;
    bool ok = true;
    for (int64_t band = 0; ok && band < to.bands; band += raster->piece_bands) {
        const int count = (int)min64(raster->piece_bands, to.bands - band);
        char *start = corner + band * band_bytes;
        ok = raster->uncached ? read_blocks(self, bands[band], piece, start, line_bytes)
                              : read_cached(self, bands + band, count, piece, start, line_bytes, band_bytes);
    }
    return ok;
}

static bool read_some(Reader *reader, Window window, int64_t first, int64_t count, void *values, Error *error)
{
    RasterReader *self = (RasterReader *)reader;
    const ClassicRaster *raster = self->raster;
    const int64_t bottom = window.line + window.lines, right = window.sample + window.samples;
    if (!checksums_verify(&raster->storage.checksums, window, error))
        return false;
    Trap trap;
    trap_begin_locked_if(&trap, raster->storage.arrays);
    bool ok = true;
    for (Window piece = window; ok && piece.line < bottom; piece.line += piece.lines) {
        piece.lines = min64(bottom - piece.line, raster->piece_lines - piece.line % self->cube->chunk_lines);
        for (piece.sample = window.sample; ok && piece.sample < right; piece.sample += piece.samples) {
            piece.samples =
                min64(right - piece.sample, raster->piece_samples - piece.sample % raster->piece_samples);
            ok = read_piece(self, piece, self->bands + first, (Brick){values, window, count}) && !trap.failed;
        }
    }
    return trap_conclude(&trap, ok, self->cube->path, DAMAGED_OR_CHANGED, error);
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    return read_some(reader, window, 0, ((RasterReader *)reader)->band_count, values, error);
}

static void close_reader(Reader *reader)
{
    RasterReader *self = (RasterReader *)reader;
    dataset_close(self->dataset, self->raster->storage.arrays);
    VSIFree(self->block);
    free(self);
}

// The dataset is opened by the first read, so that GDAL ties it to the thread that uses it.
static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    RasterReader *self =
        reader_alloc(sizeof *self + (size_t)band_count * sizeof self->bands[0], source->cube.path, error);
    if (!self)
        return NULL;
    const ClassicRaster *raster = ((const FileSource *)source)->format;
    *self =
        (RasterReader){{read_window, close_reader, NULL}, &source->cube, raster, .band_count = band_count};
    for (int64_t i = 0; i < band_count; i++)
        self->bands[i] = (int)bands[i] + 1;
    return &self->reader;
}

static Reader *open_tiff_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const ClassicRaster *raster = ((const FileSource *)source)->format;
    return tiff_open_reader(&raster->tiff, &source->cube, bands, band_count, error);
}

static bool get_georeference(const FileSource *opened, Georeference *georeference, Arena *arena, Error *error)
{
    const char *path = opened->source.cube.path;
    const ClassicRaster *raster = opened->format;
    Trap trap;
    trap_begin_locked_if(&trap, raster->storage.arrays);
    GDALDatasetH dataset = dataset_open(path, raster->drivers, NULL);
    const bool ok = dataset ? dataset_georeference(dataset, georeference, arena, error)
                            : trap_report(&trap, path, "cannot be opened again", error);
    GDALClose(dataset);
    trap_end(&trap);
    return ok;
}

// This is how GDAL marked int8 before 3.7.
static bool is_signed_byte(GDALRasterBandH band)
{
    return GDALGetRasterDataType(band) == GDT_Byte && EQUAL(structure_item(band, "PIXELTYPE"), "SIGNEDBYTE");
}

// The bands of a VRT may differ in type. GDAL widens them to one that holds them all.
static bool get_type(GDALDatasetH dataset, Cube *cube, ClassicRaster *raster, Error *error)
{
    int64_t signed_bytes = 0;
    raster->transfer = GDT_Byte;
    for (int number = 1; number <= cube->bands; number++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, number);
        const GDALDataType type = GDALGetRasterDataType(band);
        const bool alike = number == 1 || type == raster->transfer;
        raster->transfer = alike ? type : GDALDataTypeUnion(raster->transfer, type);
        signed_bytes += is_signed_byte(band);
    }
    if (!type_from_gdal(&raster->transfer, &cube->type, cube->path, error))
        return false;
    if (signed_bytes && signed_bytes < cube->bands)
        return FAIL(error, STATUS_FILE,
                    "%s: mixes int8 bands with others, which needs GDAL 3.7 or later; convert those bands",
                    cube->path);
    if (signed_bytes)
        cube->type = TYPE_INT8;
    return true;
}

static void plan_pieces(const RasterStorage *storage, Cube *cube, ClassicRaster *raster)
{
    const int64_t lines = max64(storage->chunk_lines, 1), samples = max64(storage->chunk_samples, 1);
    const int64_t size = type_bytes(cube->type), bands = storage->by_band ? 1 : cube->bands;
    const double pixel_bytes = (double)(storage->by_band ? size : max64(storage->pixel_bytes, bands * size));
    const int64_t chunk_bytes =
        (int64_t)fmin((double)(lines * samples) * pixel_bytes, 0x1p46) + bands * BLOCK_OVERHEAD;
    const int64_t budget = raster->reopens ? 4 * PIECE_BYTES : PIECE_BYTES;
    const int64_t chunks = max64(budget / chunk_bytes, 1),
                  across = min64(chunks, divide_up(cube->samples, samples));
    const int64_t down = min64(chunks / across, divide_up(cube->lines, lines));
    raster->piece_samples = across * samples;
    raster->piece_lines = down * lines;
    raster->piece_bands = bands;
    cube->chunk_lines = min64(lines, cube->lines);
    cube->chunk_samples = min64(samples, cube->samples);
    const int64_t cached = storage->misaligned ? (across + 1) * (down + 1) : across * down;
    cube->reader_bytes = cached * chunk_bytes + storage->driver_bytes + cube->bands * BAND_BYTES + MIB;
}

static bool describe(FileSource *opened, GDALDatasetH dataset, ClassicRaster *raster, Error *error)
{
    Cube *cube = &opened->source.cube;
    cube->format = arena_format(&opened->arena, error, "%s", dataset_driver(dataset));
    if (!cube->format)
        return false;
    // GDAL's ENVI driver takes any file beside a header, and the classic API may take lines for bands.
    if (EQUAL(cube->format, "ENVI") || EQUAL(cube->format, "netCDF") || STARTS_WITH(cube->format, "HDF"))
        return FAIL(error, STATUS_FILE,
                    "%s: is damaged, or is not in the format that its name says; check the file", cube->path);
    cube->lines = GDALGetRasterYSize(dataset);
    cube->samples = GDALGetRasterXSize(dataset);
    cube->bands = GDALGetRasterCount(dataset);
    cube->interleave = INTERLEAVE_BSQ; // as GDAL's blocks are
    if (!cube->bands && GDALGetMetadata(dataset, "SUBDATASETS"))
        return FAIL(error, STATUS_FILE, "%s: holds several rasters; pick one with gdal_translate -of VRT",
                    cube->path);
    if (!get_type(dataset, cube, raster, error) || !check_limits(cube, cube->path, error))
        return false;
    if (raster->drivers == DRIVERS_TIFF && !check_tiff_pages(opened, dataset, error))
        return false;
    if (!storage_inspect(opened, dataset, &raster->storage, error))
        return false;
    opened->indirect |= EQUAL(cube->format, "VRT");
    return true;
}

static bool plan_reading(FileSource *opened, GDALDatasetH dataset, Error *error)
{
    ClassicRaster *raster = opened->format;
    Cube *cube = &opened->source.cube;
    const bool may_decode = raster->drivers == DRIVERS_TIFF && !opened->hints.through_gdal;
    if (may_decode && tiff_describe(dataset, cube->path, &raster->tiff) && raster->tiff.plain) {
        const ChunkShape shape = raster->tiff.shape;
        chunks_describe(cube, shape);
        cube->reader_bytes += tiff_index_bytes(&raster->tiff, cube);
        cube->interleave = shape.bands > 1 ? INTERLEAVE_BIP : INTERLEAVE_BSQ;
        opened->source.open_reader = open_tiff_reader;
        return spill_install(opened, (SpillRules){chunks_read_some, shape.bands, raster->tiff.streamed},
                             error);
    }
    const RasterStorage *storage = &raster->storage;
    cube->sequential = storage->raw_bands;
    raster->reopens = EQUAL(cube->format, "VRT");
    raster->uncached = storage->by_band && raster->drivers == DRIVERS_TIFF;
    plan_pieces(storage, cube, raster);
    cube->reader_bytes += storage->checksums.reader_bytes;
    opened->source.open_reader = open_reader;
    return spill_install(opened, (SpillRules){read_some, raster->piece_bands, storage->in_order}, error);
}

static bool open_dataset(FileSource *opened, GDALDatasetH dataset, Error *error)
{
    ClassicRaster *raster = opened->format;
    if (!describe(opened, dataset, raster, error) || !plan_reading(opened, dataset, error))
        return false;
    if (opened->hints.pixels_only)
        return true;
    if (!raster_metadata(opened, dataset, raster->drivers, error))
        return false;
    Cube *cube = &opened->source.cube;
    const int64_t unwritten = raster->storage.unwritten_chunks;
    return !unwritten || opened->hints.layer || zero_is_fill(cube) ||
           note_missing_chunks(cube, unwritten, false, &opened->arena, error);
}

bool gdal_raster_open(FileSource *opened, Drivers drivers, Error *error)
{
    const char *path = opened->source.cube.path;
    ClassicRaster *raster = opened->format = arena_alloc(&opened->arena, 1, sizeof *raster, error);
    if (!raster)
        return false;
    raster->drivers = drivers;
    opened->georeference = get_georeference;
    Trap trap;
    trap_begin_locked_if(&trap, drivers == DRIVERS_RASTER); // a VRT may open netCDF or HDF5
    GDALDatasetH dataset = dataset_open(path, drivers, NULL);
    const char *problem = drivers == DRIVERS_TIFF ? "is not a readable TIFF" : "GDAL cannot open it";
    const bool ok = dataset ? open_dataset(opened, dataset, error) : trap_report(&trap, path, problem, error);
    GDALClose(dataset);
    trap_end(&trap);
    return ok;
}
