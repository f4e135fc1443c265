#include "io/gdal/array/reader.h"

#include "io/common/metadata.h"
#include "io/common/scratch.h"
#include "io/common/shuffle.h"
#include "io/common/spill.h"
#include "io/gdal/array/netcdf_classic.h"
#include "io/gdal/array/zarr_chunks.h"

#include <math.h>
#include <stdlib.h>

#define LIBRARY_BYTES (32 * MIB) // the chunk and metadata caches of netCDF and HDF5
#define INDEX_BYTES (2 * MIB)    // what a reader adds to HDF5's cached index of chunks

typedef struct {
    Reader reader;
    const Cube *cube;
    ArrayPixels *pixels;
    GDALMDArrayH own; // or NULL
    const int64_t *bands;
    int64_t band_count;
    Scratch scratch;
} ArrayReader;

static ArrayPixels *pixels_of(const Source *source)
{
    return ((const FileSource *)source)->format;
}

// Closes the dataset, which may be NULL. The array keeps the file open.
static GDALMDArrayH take_array(GDALDatasetH dataset, const Cube *cube)
{
    if (!dataset)
        return NULL;
    GDALGroupH root = GDALDatasetGetRootGroup(dataset);
    GDALMDArrayH array = root ? GDALGroupOpenMDArrayFromFullname(root, cube->variable, NULL) : NULL;
    GDALGroupRelease(root);
    GDALClose(dataset);
    return array;
}

static bool read_slab(const ArrayPixels *pixels, GDALMDArrayH own, const Cube *cube, int64_t first_band,
                      Brick slab, Error *error)
{
    const Catalogue *catalogue = pixels->catalogue;
    GUInt64 start[MAX_AXES] = {0};
    size_t count[MAX_AXES];
    for (int i = 0; i < MAX_AXES; i++)
        count[i] = 1;
    start[catalogue->line_axis] = (GUInt64)slab.window.line;
    count[catalogue->line_axis] = (size_t)slab.window.lines;
    start[catalogue->sample_axis] = (GUInt64)slab.window.sample;
    count[catalogue->sample_axis] = (size_t)slab.window.samples;
    if (catalogue->band_axis >= 0) {
        start[catalogue->band_axis] = (GUInt64)first_band;
        count[catalogue->band_axis] = (size_t)slab.bands;
    }
    // In a file that has no fill value, HDF5 leaves the buffer as it is for an unwritten chunk.
    if (!own)
        memset(slab.values, 0,
               (size_t)(slab.window.lines * slab.window.samples * slab.bands * type_bytes(cube->type)));
    Trap trap;
    trap_begin_locked_if(&trap, !own);
    const bool ok = GDALMDArrayRead(own ? own : pixels->array, start, count, NULL, NULL, pixels->transfer,
                                    slab.values, NULL, 0);
    return trap_conclude(&trap, ok, cube->path, "is damaged, or uses a compression that GDAL lacks", error);
}

// One request spans all the bands from the first to the last, as one for each would decode a chunk again and
// again.
static bool read_bands(ArrayReader *self, Window window, const int64_t *bands, int64_t count, char *values,
                       Error *error)
{
    const int64_t span = bands[count - 1] - bands[0] + 1, size = type_bytes(self->cube->type);
    if (span == count)
        return read_slab(self->pixels, self->own, self->cube, bands[0], (Brick){values, window, span}, error);
    const int64_t bytes = window.lines * window.samples * span * size;
    if (!scratch_reserve(&self->scratch, bytes, self->cube->path, error))
        return false;
    if (!read_slab(self->pixels, self->own, self->cube, bands[0], (Brick){self->scratch.data, window, span},
                   error))
        return false;
    const int64_t band_bytes = dense_strides(self->cube->interleave, window, span).band * size;
    pick_bands(values, self->scratch.data, bytes / (span * band_bytes), span * band_bytes, bands, count,
               bands[0], band_bytes);
    return true;
}

static bool read_some(Reader *reader, Window window, int64_t skipped, int64_t count, void *values,
                      Error *error)
{
    ArrayReader *self = (ArrayReader *)reader;
    const int64_t *bands = self->bands + skipped, chunk = self->pixels->chunk_bands;
    const int64_t plane_bytes = window.lines * window.samples * type_bytes(self->cube->type);
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        // Only band-first arrays gain from skipping chunks of bands.
        while (end < count &&
               (self->cube->interleave != INTERLEAVE_BSQ || bands[end] / chunk <= bands[end - 1] / chunk + 1))
            end++;
        if (!read_bands(self, window, bands + first, end - first, (char *)values + first * plane_bytes,
                        error))
            return false;
    }
    return true;
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    return read_some(reader, window, 0, ((ArrayReader *)reader)->band_count, values, error);
}

static void close_reader(Reader *reader)
{
    ArrayReader *self = (ArrayReader *)reader;
    Trap trap;
    trap_begin(&trap);
    GDALMDArrayRelease(self->own);
    if (--self->pixels->open_readers == 0 && EQUAL(self->cube->format, "Zarr"))
        zarr_check_unchanged(self->cube);
    trap_end(&trap);
    free(self->scratch.data);
    free(self);
}

static Reader *open_gdal_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const Cube *cube = &source->cube;
    ArrayReader *self = reader_alloc(sizeof *self, cube->path, error);
    if (!self)
        return NULL;
    *self = (ArrayReader){
        {read_window, close_reader, NULL}, cube, pixels_of(source), .bands = bands, .band_count = band_count};
    self->pixels->open_readers++;
    // Where this fails, the reader waits for the shared handle.
    if (self->pixels->own_handles) {
        Trap trap;
        trap_begin(&trap);
        self->own = take_array(dataset_open(cube->path, DRIVERS_ARRAY, NULL), cube);
        trap_end(&trap);
    }
    return &self->reader;
}

static bool read_through_gdal(const Source *source, int64_t first_band, Brick brick, Error *error)
{
    return read_slab(pixels_of(source), NULL, &source->cube, first_band, brick, error);
}

static Reader *open_chunk_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    return hdf5_open_reader(&pixels_of(source)->hdf5, source, read_through_gdal, bands, band_count, error);
}

static Reader *open_raw_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    Bytes *file = file_open(source->cube.path, error);
    return file ? raw_open(&source->cube, &pixels_of(source)->layout, file, bands, band_count, error) : NULL;
}

bool array_pixels_open(ArrayPixels *pixels, const Catalogue *catalogue, Cube *cube, Error *error)
{
    pixels->catalogue = catalogue;
    // GDAL 3.6's HDF5 driver does not tell an array's chunks. The netCDF driver does, but it hides HDF5's
    // booleans, so the catalogue keeps its own handle for the attributes.
    if (EQUAL(cube->format, "HDF5") && GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 8, 0))
        pixels->array = take_array(dataset_open_as_netcdf(cube->path), cube);
    if (!pixels->array)
        pixels->array = GDALGroupOpenMDArrayFromFullname(catalogue->root, cube->variable, NULL);
    if (!pixels->array)
        return FAIL(error, STATUS_FILE, "%s: %s cannot be opened; copy the file again", cube->path,
                    cube->variable);
    GDALExtendedDataTypeH stored = GDALMDArrayGetDataType(pixels->array);
    GDALDataType transfer = GDALExtendedDataTypeGetNumericDataType(stored);
    GDALExtendedDataTypeRelease(stored);
    if (!type_from_gdal(&transfer, &cube->type, cube->path, error))
        return false;
    pixels->transfer = GDALExtendedDataTypeCreate(transfer);
    return true;
}

static bool plan_gdal(FileSource *opened, Error *error)
{
    ArrayPixels *pixels = opened->format;
    Cube *cube = &opened->source.cube;
    const Catalogue *catalogue = pixels->catalogue;
    size_t rank = 0;
    GUInt64 *sizes = GDALMDArrayGetBlockSize(pixels->array, &rank);
    int64_t chunk[MAX_AXES];
    double bytes = (double)type_bytes(cube->type);
    for (size_t i = 0; i < MAX_AXES; i++) {
        chunk[i] = i < rank ? max64((int64_t)sizes[i], 1) : 1;
        bytes *= (double)chunk[i];
    }
    CPLFree(sizes);
    cube->chunk_lines = min64(chunk[catalogue->line_axis], cube->lines);
    cube->chunk_samples = min64(chunk[catalogue->sample_axis], cube->samples);
    pixels->chunk_bands = catalogue->band_axis < 0 ? 1 : chunk[catalogue->band_axis];
    pixels->own_handles = EQUAL(cube->format, "Zarr");
    // A chunk as stored, decoded and unshuffled; decoding doubles its buffer until the chunk fits.
    cube->reader_bytes =
        (pixels->own_handles ? INDEX_BYTES : LIBRARY_BYTES) + 4 * (int64_t)fmin(bytes, 0x1p46);
    cube->window_copies = 1;
    opened->source.open_reader = open_gdal_reader;
    return spill_install(opened, (SpillRules){read_some, pixels->chunk_bands, false}, error);
}

static bool plan_chunks(FileSource *opened, Error *error)
{
    const ChunkShape shape = pixels_of(&opened->source)->hdf5.shape;
    chunks_describe(&opened->source.cube, shape);
    opened->source.cube.reader_bytes += INDEX_BYTES;
    opened->source.open_reader = open_chunk_reader;
    return spill_install(opened, (SpillRules){chunks_read_some, shape.bands, false}, error);
}

// Returns false unless the array is one run of plain values in its file.
static bool find_layout(ArrayPixels *pixels, const Cube *cube)
{
    pixels->layout = pixels->hdf5.layout;
    if (pixels->hdf5.route == HDF5_PLAIN_VALUES || !EQUAL(cube->format, "netCDF"))
        return pixels->hdf5.route == HDF5_PLAIN_VALUES;
    const int64_t bytes = cube->lines * cube->samples * cube->bands * type_bytes(cube->type);
    const int64_t offset = netcdf_find_values(cube->path, pixels->catalogue->chosen->name, bytes);
    pixels->layout = (RawLayout){offset, offset + bytes, .big_endian = true};
    return offset > 0;
}

// A Zarr store may be named by a file of its metadata, and GDAL keeps notes on an array in a sidecar.
static bool list_files(FileSource *opened, Error *error)
{
    Cube *cube = &opened->source.cube;
    FileFacts facts;
    if (file_is_virtual(cube->path))
        return true;
    if (EQUAL(cube->format, "Zarr"))
        return !file_exists(cube->path, &facts) ||
               add_file(cube, CPLGetDirname(cube->path), &opened->arena, error);
    const char *sidecar = CPLSPrintf("%s.aux.xml", cube->path);
    return !file_exists(sidecar, &facts) || add_file(cube, sidecar, &opened->arena, error);
}

bool array_pixels_plan(FileSource *opened, Error *error)
{
    ArrayPixels *pixels = opened->format;
    Cube *cube = &opened->source.cube;
    if (!list_files(opened, error))
        return false;
    const bool may_be_hdf5 = EQUAL(cube->format, "HDF5") || EQUAL(cube->format, "netCDF");
    Trap probing; // a plugin may have loaded HDF5 only after the caller's trap began
    trap_begin_locked(&probing);
    const bool whole = !may_be_hdf5 || hdf5_storage_open(&pixels->hdf5, opened, pixels->catalogue, error);
    trap_end(&probing);
    if (!whole)
        return false;
    const bool through_gdal = opened->hints.through_gdal;
    if (!through_gdal && pixels->hdf5.route == HDF5_KNOWN_CHUNKS)
        return plan_chunks(opened, error);
    if (through_gdal || !find_layout(pixels, cube))
        return plan_gdal(opened, error);
    cube->reader_bytes = raw_reader_bytes(cube);
    opened->source.open_reader = open_raw_reader;
    return true;
}

void array_pixels_close(const ArrayPixels *pixels)
{
    hdf5_storage_close(&pixels->hdf5);
    GDALExtendedDataTypeRelease(pixels->transfer);
    GDALMDArrayRelease(pixels->array);
}
