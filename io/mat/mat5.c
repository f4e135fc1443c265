#include "io/mat/mat5.h"

#include "core/memory_source.h"
#include "io/common/metadata.h"
#include "io/gdal/array/candidates.h"
#include "io/mat/variables.h"

#include <inttypes.h>
#include <string.h>

#define LARGEST_UNANNOUNCED (128 * MIB) // the default budget
enum { SHORTEST_RUN = 32 };             // of values that are copied together, to fill whole cache lines

// A compressed variable can be read only from its start, so the first reader loads it whole.
typedef struct {
    const MatArray *array;
    matvar_t *variable;
    Source *loaded;
} Mat5;

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    Mat5 *mat = ((const FileSource *)source)->format;
    if (!mat->loaded) {
        Mat_VarFree(mat->variable); // of a try that failed
        const void *values = mat5_load(source->cube.path, mat->array, &mat->variable, error);
        mat->loaded = values ? memory_source_open(values, &source->cube, error) : NULL;
    }
    return mat->loaded ? mat->loaded->open_reader(mat->loaded, bands, band_count, error) : NULL;
}

static void release(FileSource *opened)
{
    Mat5 *mat = opened->format;
    if (mat->loaded)
        mat->loaded->close(mat->loaded);
    Mat_VarFree(mat->variable);
}

// Rates how likely the array is to be the one that is meant. It is 0 for one that cannot be.
static int merit(const MatArray *array, const SourceHints *hints)
{
    if (hints->variable) {
        const char *wanted = hints->variable + (*hints->variable == '/'), *field = strrchr(array->path, '/');
        if (strcmp(wanted, array->path) == 0)
            return 2;
        return field && strcmp(wanted, field + 1) == 0;
    }
    int long_axes = 0;
    for (int i = 0; i < array->shape.rank; i++)
        long_axes += array->shape.sizes[i] > 1;
    if (hints->layer)
        return (int)min64(long_axes, 2);
    return array->shape.rank >= 3 ? 2 : long_axes == 2;
}

static const MatArray *choose(const MatArray *first, const char *path, const SourceHints *hints, Error *error)
{
    Candidates candidates = {0};
    for (const MatArray *array = first; array; array = array->next)
        candidates_offer(&candidates, array, merit(array, hints), array->path, &array->shape);
    if (first)
        return candidates_choose(&candidates, path, hints, error);
    error_set(error, STATUS_FILE,
              "%s: has no array of real numbers; cells, sparse matrices and complex values are not read",
              path);
    return NULL;
}

static bool announce_memory(FileSource *opened, int64_t bytes, Error *error)
{
    Cube *cube = &opened->source.cube;
    if (bytes <= LARGEST_UNANNOUNCED)
        return true;
    const char *text = arena_format(&opened->arena, error,
                                    "%s: a MATLAB 5 array is held whole, which takes %" PRId64
                                    "M of memory; one saved with -v7.3 is streamed",
                                    cube->path, divide_up(bytes, MIB));
    return add_warning(cube, text, &opened->arena, error);
}

bool mat5_open(FileSource *opened, Error *error)
{
    Cube *cube = &opened->source.cube;
    if (file_is_virtual(cube->path))
        return FAIL(error, STATUS_FILE, "%s: libmatio reads only local MATLAB 5 files; copy it to a disk",
                    cube->path);
    Mat5 *mat = opened->format = arena_alloc(&opened->arena, 1, sizeof *mat, error);
    const MatArray *arrays = NULL;
    if (!mat || !mat5_list(cube->path, &arrays, &opened->arena, error))
        return false;
    mat->array = choose(arrays, cube->path, &opened->hints, error);
    if (!mat->array)
        return false;
    cube->format = "MATLAB 5";
    cube->files = &cube->path;
    cube->file_count = 1;
    cube->variable = mat->array->path;
    cube->type = mat->array->type;
    // The one reader answers for the array's memory, so that the plan counts it against --memory.
    cube->sequential = true;
    cube->reader_bytes = mat->array->variable_bytes + MIB;
    opened->source.open_reader = open_reader;
    opened->release = release;
    if (!assign_axes(opened, &mat->array->shape, error))
        return false;
    cube->chunk_samples = min64(cube->samples, SHORTEST_RUN);
    return announce_memory(opened, mat->array->variable_bytes, error);
}
