#include "io/gdal/hdf5/storage.h"

#include "base/visit.h"
#include "io/common/metadata.h"
#include "io/common/shuffle.h"
#include "io/gdal/filters.h"
#include "io/gdal/hdf5/file.h"
#include "io/gdal/hdf5/gaps.h"
#include "io/gdal/remote/file_system.h"

#include <limits.h>

enum { CHECKSUM_BYTES = 4 };

typedef struct {
    ChunkReader chunks;
    const Hdf5Storage *storage;
    const Source *source;
    ReadThroughGdal *through_gdal;
    bool gaps_checked;
} Hdf5Reader;

// Reads a stored chunk into the first buffer. `*size` is 0 if the chunk is absent or too large, and GDAL then
// has to read it.
static bool fetch(const Hdf5Reader *self, int64_t first_band, Window place, int64_t *size, uint32_t *skipped,
                  Error *error)
{
    const Hdf5Storage *storage = self->storage;
    uint64_t corner[MAX_AXES] = {0}, bytes = 0;
    corner[storage->catalogue->line_axis] = (uint64_t)place.line;
    corner[storage->catalogue->sample_axis] = (uint64_t)place.sample;
    if (storage->catalogue->band_axis >= 0)
        corner[storage->catalogue->band_axis] = (uint64_t)first_band;
    Trap trap;
    trap_begin_locked(&trap);
    bool found = storage->calls->H5Dget_chunk_storage_size(storage->dataset, corner, &bytes) >= 0;
    found &= bytes > 0 && bytes <= (uint64_t)self->chunks.capacity;
    char *buffer = self->chunks.buffers[0];
    NotedRead read = {buffer, (int64_t)bytes, -1};
    note_read(&read);
    if (found)
        found = storage->calls->H5Dread_chunk(storage->dataset, HDF5_DEFAULT, corner, skipped, buffer) >= 0;
    note_read(NULL);
    trap_end(&trap);
    *size = found ? read.size : 0;
    Bytes *file = self->chunks.file;
    return !found || read.offset < 0 || file->read(file, read.offset, read.size, buffer, error);
}

// Leaves the result in the first buffer. Returns what is wrong, or NULL.
static const char *undo_filter(ChunkReader *self, Hdf5Filter filter, int64_t *size)
{
    char *in = self->buffers[0], *out = self->buffers[1];
    if (filter == HDF5_FLETCHER32) {
        *size -= CHECKSUM_BYTES;
        return *size >= 0 && fletcher32_matches(in, *size) ? NULL : "fails its checksum";
    }
    size_t made = (size_t)*size;
    if (filter == HDF5_SHUFFLE)
        undo_shuffle(out, in, *size, type_bytes(self->cube->type));
    else if (libdeflate_zlib_decompress(self->inflater, in, (size_t)*size, out, (size_t)self->capacity,
                                        &made) != LIBDEFLATE_SUCCESS)
        return "cannot be decompressed";
    *size = (int64_t)made;
    self->buffers[0] = out;
    self->buffers[1] = in;
    return NULL;
}

static bool check_deferred_gaps(Hdf5Reader *self, Error *error)
{
    const Hdf5Storage *storage = self->storage;
    if (!storage->defers_gaps || self->gaps_checked)
        return true;
    Cube judged = *self->chunks.cube;
    Arena arena = {0};
    Trap trap;
    trap_begin_locked(&trap);
    hdf5_check_chunks(storage->calls, storage->dataset, storage->catalogue->band_axis, &judged, &arena,
                      error);
    trap_end(&trap);
    if (visit_conclude(error) && judged.unusable.nodata)
        error_set(error, STATUS_FILE, "%s", judged.unusable.nodata);
    arena_free(&arena);
    self->gaps_checked = !error->status;
    return self->gaps_checked;
}

static bool decode(ChunkReader *chunks, int64_t first_band, Brick *chunk, Error *error)
{
    Hdf5Reader *self = (Hdf5Reader *)chunks;
    const Hdf5Storage *storage = self->storage;
    const Cube *cube = chunks->cube;
    int64_t size = 0;
    uint32_t skipped = 0;
    if (!fetch(self, first_band, chunk->window, &size, &skipped, error))
        return false;
    if (!size) {
        *chunk = (Brick){chunks->buffers[0],
                         window_intersection(chunk->window, (Window){0, cube->lines, 0, cube->samples}),
                         min64(chunk->bands, cube->bands - first_band)};
        return check_deferred_gaps(self, error) &&
               self->through_gdal(self->source, first_band, *chunk, error);
    }
    for (int i = storage->filter_count - 1; i >= 0; i--) {
        const char *wrong = skipped >> i & 1 ? NULL : undo_filter(chunks, storage->filters[i], &size);
        if (wrong)
            return chunk_is_damaged(cube, chunk, first_band, wrong, error);
    }
    if (size != chunk->window.lines * chunk->window.samples * chunk->bands * type_bytes(cube->type))
        return chunk_is_damaged(cube, chunk, first_band, "has the wrong size", error);
    chunk->values = chunks->buffers[0];
    to_machine_order(chunk->values, chunk->values + size, type_bytes(cube->type), storage->layout.big_endian);
    return true;
}

Reader *hdf5_open_reader(const Hdf5Storage *storage, const Source *source, ReadThroughGdal *through_gdal,
                         const int64_t *bands, int64_t band_count, Error *error)
{
    Hdf5Reader *self = chunks_open(sizeof *self, &source->cube, storage->shape, bands, band_count, error);
    if (!self)
        return NULL;
    self->chunks.decode = decode;
    self->storage = storage;
    self->source = source;
    self->through_gdal = through_gdal;
    return &self->chunks.reader;
}

// Whether the stored values are the cube's, apart from their byte order.
static bool has_plain_type(Hdf5Storage *storage, SampleType type)
{
    const Hdf5Calls *hdf5 = storage->calls;
    const Hdf5Id stored = hdf5->H5Dget_type(storage->dataset);
    const size_t size = (size_t)type_bytes(type);
    const int order = hdf5->H5Tget_order(stored), kind = hdf5->H5Tget_class(stored);
    bool plain = hdf5->H5Tget_size(stored) == size && hdf5->H5Tget_precision(stored) == 8 * size;
    if (type_is_float(type))
        plain &= kind == HDF5_FLOAT && hdf5->H5Tget_ebias(stored) == (size == 4 ? 127 : 1023);
    else
        plain &= kind == HDF5_INTEGER;
    hdf5->H5Idec_ref(stored);
    storage->layout.big_endian = order == HDF5_BIG_ENDIAN;
    return plain && (order == HDF5_LITTLE_ENDIAN || order == HDF5_BIG_ENDIAN);
}

// A netCDF variable may be shorter than its unlimited dimension.
static bool has_whole_extent(const Hdf5Storage *storage)
{
    const Variable *variable = storage->catalogue->chosen;
    const Hdf5Id space = storage->calls->H5Dget_space(storage->dataset);
    uint64_t sizes[HDF5_MAX_RANK];
    const int rank = storage->calls->H5Sget_simple_extent_dims(space, sizes, NULL);
    storage->calls->H5Idec_ref(space);
    return rank == variable->shape.rank &&
           memcmp(sizes, variable->shape.sizes, (size_t)rank * sizeof *sizes) == 0;
}

static bool has_known_filters(Hdf5Storage *storage, Hdf5Id creation, int64_t value_bytes)
{
    storage->filter_count = storage->calls->H5Pget_nfilters(creation);
    if (storage->filter_count < 0 || storage->filter_count > MAX_FILTERS)
        return false;
    for (int i = 0; i < storage->filter_count; i++) {
        unsigned flags = 0, value = 0;
        size_t count = 1;
        const int filter =
            storage->calls->H5Pget_filter2(creation, (unsigned)i, &flags, &count, &value, 0, NULL, NULL);
        if (filter < HDF5_DEFLATE || filter > HDF5_FLETCHER32 ||
            (filter == HDF5_SHUFFLE && value != value_bytes))
            return false;
        storage->filters[i] = (Hdf5Filter)filter;
    }
    return true;
}

static bool has_known_chunks(Hdf5Storage *storage, Hdf5Id creation, int64_t value_bytes)
{
    const Catalogue *catalogue = storage->catalogue;
    uint64_t sizes[MAX_AXES];
    unsigned raw_edges = 0;
    const int rank = storage->calls->H5Pget_chunk(creation, MAX_AXES, sizes);
    if (rank != catalogue->chosen->shape.rank ||
        storage->calls->H5Pget_chunk_opts(creation, &raw_edges) < 0 || raw_edges)
        return false;
    double bytes = (double)value_bytes;
    for (int axis = 0; axis < rank; axis++) {
        const bool dropped =
            axis != catalogue->line_axis && axis != catalogue->sample_axis && axis != catalogue->band_axis;
        if (dropped && sizes[axis] != 1)
            return false;
        bytes *= (double)sizes[axis];
    }
    storage->shape =
        (ChunkShape){(int64_t)sizes[catalogue->line_axis], (int64_t)sizes[catalogue->sample_axis],
                     catalogue->band_axis < 0 ? 1 : (int64_t)sizes[catalogue->band_axis]};
    return bytes > 0 && bytes < LARGEST_DECODED_CHUNK && has_known_filters(storage, creation, value_bytes);
}

static Hdf5Route choose_route(Hdf5Storage *storage, const Cube *cube, Hdf5Id creation)
{
    if (!has_plain_type(storage, cube->type) || !has_whole_extent(storage))
        return HDF5_FOR_GDAL;
    const int layout = storage->calls->H5Pget_layout(creation);
    if (layout == HDF5_CHUNKED && has_known_chunks(storage, creation, type_bytes(cube->type)))
        return HDF5_KNOWN_CHUNKS;
    const uint64_t offset = storage->calls->H5Dget_offset(storage->dataset);
    if (layout != HDF5_CONTIGUOUS || offset > UINT64_C(1) << 60)
        return HDF5_FOR_GDAL;
    storage->layout.offset = (int64_t)offset;
    storage->layout.end =
        (int64_t)offset + cube->lines * cube->samples * cube->bands * type_bytes(cube->type);
    return HDF5_PLAIN_VALUES;
}

static bool add_if_present(FileSource *opened, const char *path, Error *error)
{
    return !file_exists(path, &(FileFacts){0}) || add_file(&opened->source.cube, path, &opened->arena, error);
}

// HDF5 looks for such a file beside the one that names it, and from the current folder.
static bool list_named_file(FileSource *opened, const char *name, Error *error)
{
    const char *beside = CPLProjectRelativeFilename(CPLGetPath(opened->source.cube.path), name);
    beside = arena_format(&opened->arena, error, "%s", beside);
    return beside && add_if_present(opened, beside, error) && add_if_present(opened, name, error);
}

// The values may lie behind a link, in external files, or in the sources of a virtual dataset.
static bool list_other_files(const Hdf5Storage *storage, FileSource *opened, Hdf5Id creation, bool *any,
                             Error *error)
{
    const Hdf5Calls *hdf5 = storage->calls;
    char name[PATH_MAX] = "";
    hdf5->H5Fget_name(storage->dataset, name, sizeof name);
    const bool linked = strcmp(without_prefix(name), opened->source.cube.path) != 0;
    bool ok = !linked || list_named_file(opened, without_prefix(name), error);
    const int externals = hdf5->H5Pget_external_count(creation);
    for (int i = 0; ok && i < externals; i++)
        if (hdf5->H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, NULL, NULL) >= 0)
            ok = list_named_file(opened, name, error);
    *any = linked || externals || hdf5->H5Pget_layout(creation) == HDF5_VIRTUAL;
    return ok && hdf5_check_sources(hdf5, storage->dataset, opened, error);
}

bool hdf5_storage_open(Hdf5Storage *storage, FileSource *opened, const Catalogue *catalogue, Error *error)
{
    Cube *cube = &opened->source.cube;
    const Hdf5Calls *hdf5 = hdf5_calls();
    *storage = (Hdf5Storage){.catalogue = catalogue, .calls = hdf5};
    if (!hdf5)
        return true;
    storage->file = dataset_open_as_hdf5(cube->path);
    if (!storage->file)
        return true;
    storage->dataset = hdf5->H5Dopen2(hdf5_newest_file(hdf5, cube->path), cube->variable, HDF5_DEFAULT);
    if (storage->dataset < 0)
        return true;
    const Hdf5Id creation = hdf5->H5Dget_create_plist(storage->dataset);
    bool elsewhere = false;
    const bool ok = list_other_files(storage, opened, creation, &elsewhere, error);
    if (!elsewhere)
        storage->route = choose_route(storage, cube, creation);
    hdf5->H5Idec_ref(creation);
    if (!ok || opened->hints.layer || opened->hints.nodata_given)
        return ok;
    // The index of chunks is spread through the file, so walking it would fetch much of a remote one.
    storage->defers_gaps =
        file_is_virtual(cube->path) && storage->route == HDF5_KNOWN_CHUNKS && !opened->hints.through_gdal;
    return storage->defers_gaps ||
           hdf5_check_chunks(hdf5, storage->dataset, catalogue->band_axis, cube, &opened->arena, error);
}

void hdf5_storage_close(const Hdf5Storage *storage)
{
    if (storage->dataset > 0)
        storage->calls->H5Idec_ref(storage->dataset);
    GDALClose(storage->file);
}
