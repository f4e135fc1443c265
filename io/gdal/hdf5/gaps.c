#include "io/gdal/hdf5/gaps.h"

#include "io/common/metadata.h"
#include "io/gdal/hdf5/file.h"
#include "io/gdal/remote/file_system.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum { MAX_NESTING = 16 };

typedef struct {
    const Hdf5Calls *hdf5;
    const char *path;   // of the file that was named
    FileSource *opened; // which lists the sources; or NULL
    Error *error;
    int64_t unwritten; // the chunks of a VRT's member that would read as zeros
} Search;

static Hdf5Id open_in(const Search *search, const char *folder, const char *name)
{
    return search->hdf5->H5Fopen(CPLFormFilename(folder, name, NULL), HDF5_READ_ONLY, HDF5_DEFAULT);
}

// Tries the places that HDF5 tries, in its order. `owner` is the file that names the source.
static Hdf5Id open_source_file(const Search *search, const char *owner, const char *name)
{
    Hdf5Id file = *name == '/' ? open_in(search, NULL, name) : -1;
    name = *name == '/' ? CPLGetFilename(name) : name;
    char beside[PATH_MAX], real[PATH_MAX];
    snprintf(beside, sizeof beside, "%s", CPLGetDirname(owner));
    const char *setting = getenv("HDF5_VDS_PREFIX"); // NOLINT(concurrency-mt-unsafe)
    char **prefixes = CSLTokenizeString2(setting ? setting : "", ":", 0);
    for (char **prefix = prefixes; file < 0 && *prefix; prefix++) {
        const bool from_origin = STARTS_WITH(*prefix, "${ORIGIN}");
        file = open_in(search, from_origin ? CPLSPrintf("%s/%s", beside, strchr(*prefix, '}') + 1) : *prefix,
                       name);
    }
    CSLDestroy(prefixes);
    file = file < 0 ? open_in(search, beside, name) : file;
    file = file < 0 ? open_in(search, NULL, name) : file;
    return file < 0 && realpath(owner, real) ? open_in(search, CPLGetDirname(real), name) : file;
}

static bool check_sources(const Search *search, Hdf5Id dataset, int depth);

static bool check_source(const Search *search, Hdf5Id dataset, const char *name, const char *array, int depth)
{
    const Hdf5Calls *hdf5 = search->hdf5;
    char path[PATH_MAX] = "";
    hdf5->H5Fget_name(dataset, path, sizeof path);
    const bool own = strcmp(name, ".") == 0;
    // HDF5 opens a source when it first reads it, and would take a server's failure for a missing file.
    if (!own && file_is_virtual(search->path))
        return FAIL(search->error, STATUS_FILE,
                    "%s: is a virtual dataset over %s; copy both to a local folder", search->path, name);
    const Hdf5Id file = own ? dataset : open_source_file(search, without_prefix(path), name);
    const Hdf5Id source = hdf5->H5Dopen2(file, own && *array != '/' ? CPLSPrintf("/%s", array) : array, 0);
    bool ok = (source >= 0 && depth < MAX_NESTING) ||
              FAIL(search->error, STATUS_FILE,
                   "%s: takes values from %s in %s, which is missing or cannot be opened; put it back",
                   search->path, array, own ? search->path : name);
    if (ok && !own && search->opened && hdf5->H5Fget_name(file, path, sizeof path) > 0)
        ok = add_file(&search->opened->source.cube, path, &search->opened->arena, search->error);
    ok = ok && check_sources(search, source, depth + 1);
    hdf5->H5Idec_ref(source);
    if (!own)
        hdf5->H5Idec_ref(file);
    return ok;
}

static bool check_sources(const Search *search, Hdf5Id dataset, int depth)
{
    const Hdf5Calls *hdf5 = search->hdf5;
    const Hdf5Id creation = hdf5->H5Dget_create_plist(dataset);
    size_t count = 0;
    if (hdf5->H5Pget_layout(creation) == HDF5_VIRTUAL)
        hdf5->H5Pget_virtual_count(creation, &count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        char name[PATH_MAX] = "", array[PATH_MAX] = "";
        hdf5->H5Pget_virtual_filename(creation, i, name, sizeof name);
        hdf5->H5Pget_virtual_dsetname(creation, i, array, sizeof array);
        // Numbered sources end where one is missing, and leave no gap.
        if (strstr(name, "%b") || strstr(array, "%b"))
            continue;
        for (char *at = strstr(name, "%%"); at; at = strstr(at + 1, "%%"))
            memmove(at, at + 1, strlen(at));
        ok = check_source(search, dataset, name, array, depth);
    }
    hdf5->H5Idec_ref(creation);
    return ok;
}

bool hdf5_check_sources(const Hdf5Calls *hdf5, Hdf5Id dataset, FileSource *opened, Error *error)
{
    return check_sources(&(Search){hdf5, opened->source.cube.path, opened, .error = error}, dataset, 0);
}

typedef struct {
    // An unwritten chunk is `stale` if HDF5 leaves the buffer as it was, and `zeros` if the file names no
    // fill.
    bool stale, zeros;
    int rank;
    uint64_t sizes[HDF5_MAX_RANK], chunk[HDF5_MAX_RANK];
} Chunking;

// Neither flag is set for an array that has no chunks.
static Chunking chunking_of(const Hdf5Calls *hdf5, Hdf5Id dataset)
{
    Chunking chunking = {0};
    const Hdf5Id creation = hdf5->H5Dget_create_plist(dataset), space = hdf5->H5Dget_space(dataset);
    int time = 0, fill = 0;
    if (hdf5->H5Pget_layout(creation) == HDF5_CHUNKED && hdf5->H5Pget_fill_time(creation, &time) >= 0 &&
        hdf5->H5Pfill_value_defined(creation, &fill) >= 0) {
        chunking.stale = time == HDF5_NEVER_FILL || fill == HDF5_NO_FILL;
        chunking.zeros = chunking.stale || fill == HDF5_DEFAULT_FILL;
        hdf5->H5Sget_simple_extent_dims(space, chunking.sizes, NULL);
        chunking.rank = hdf5->H5Pget_chunk(creation, HDF5_MAX_RANK, chunking.chunk);
    }
    hdf5->H5Idec_ref(space);
    hdf5->H5Idec_ref(creation);
    return chunking;
}

// A band with no chunk at all is constant, which does no harm, so its chunks are not counted. With a
// `band_axis` of -1, all are.
static int64_t count_unwritten(const Hdf5Calls *hdf5, Hdf5Id dataset, const Chunking *chunking, int band_axis)
{
    const uint64_t bands = band_axis < 0 ? 1 : chunking->sizes[band_axis];
    uint64_t corner[HDF5_MAX_RANK] = {0};
    int64_t unwritten = 0;
    for (uint64_t band = 0; band < bands; band += band_axis < 0 ? 1 : chunking->chunk[band_axis]) {
        int64_t all = 0, written = 0;
        if (band_axis >= 0)
            corner[band_axis] = band;
        for (int axis = 0; axis >= 0; all++) {
            uint64_t bytes = 0;
            written += hdf5->H5Dget_chunk_storage_size(dataset, corner, &bytes) >= 0 && bytes > 0;
            for (axis = chunking->rank - 1; axis >= 0; axis--) {
                if (axis == band_axis)
                    continue;
                corner[axis] += chunking->chunk[axis];
                if (corner[axis] < chunking->sizes[axis])
                    break;
                corner[axis] = 0;
            }
        }
        unwritten += written || band_axis < 0 ? all - written : 0;
    }
    return unwritten;
}

bool hdf5_check_chunks(const Hdf5Calls *hdf5, Hdf5Id dataset, int band_axis, Cube *cube, Arena *arena,
                       Error *error)
{
    const Chunking chunking = chunking_of(hdf5, dataset);
    if (!chunking.zeros || zero_is_fill(cube))
        return true;
    const int64_t missing = count_unwritten(hdf5, dataset, &chunking, band_axis);
    return !missing || note_missing_chunks(cube, missing, chunking.chunk[band_axis] >= (uint64_t)cube->bands,
                                           arena, error);
}

// Returns 1 after a refusal, which ends HDF5's walk.
static int refuses_array(Hdf5Id group, const char *name, const void *facts, void *user)
{
    (void)facts;
    Search *search = user;
    const Hdf5Id dataset = search->hdf5->H5Dopen2(group, name, HDF5_DEFAULT);
    if (dataset < 0)
        return 0;
    const Chunking chunking = chunking_of(search->hdf5, dataset);
    const int64_t unwritten =
        chunking.zeros && chunking.rank > 1 ? count_unwritten(search->hdf5, dataset, &chunking, -1) : 0;
    search->unwritten += unwritten;
    // GDAL reads a member into buffers of its own, which cannot be cleared first.
    if (chunking.stale && unwritten)
        error_set(search->error, STATUS_FILE,
                  "%s: %s has chunks that were never written, and no fill; name the file in place of the VRT",
                  search->path, name);
    const bool ok = !search->error->status && check_sources(search, dataset, 0);
    search->hdf5->H5Idec_ref(dataset);
    return !ok;
}

bool hdf5_check_member(const char *path, const char *variable, int64_t *unwritten, Error *error)
{
    Trap trap; // a classic netCDF file fails to open here, and has no gaps
    trap_begin_locked(&trap);
    path = without_prefix(path);
    GDALDatasetH opened = dataset_open_as_hdf5(path);
    Search search = {hdf5_calls(), path, .error = error};
    if (opened && search.hdf5) {
        const Hdf5Id file = hdf5_newest_file(search.hdf5, path);
        if (variable && search.hdf5->H5Lexists(file, variable, HDF5_DEFAULT) > 0)
            refuses_array(file, variable, NULL, &search);
        else
            search.hdf5->H5Lvisit(file, HDF5_BY_NAME, HDF5_ANY_ORDER, refuses_array, &search);
    }
    *unwritten += search.unwritten;
    GDALClose(opened);
    trap_end(&trap);
    return !error->status;
}
