#include "io/gdal/tiff/checksums.h"

#include "io/gdal/remote/file_system.h"
#include "io/gdal/tiff/chunks.h"

#include <math.h>
#include <stdatomic.h>

#define SLICE_BYTES (16 * MIB) // so that threads share a large file, and --lines checks only its part

typedef struct TiffSlice {
    struct TiffSlice *next;
    const Cube *cube;
    const TiffStorage *storage;
    Window own, shown;
    atomic_bool begun, damaged;
} TiffSlice;

static Window shown_lines(Placement placement, Window own)
{
    if (!placement.linear)
        return placement.shown;
    const double scale = (double)placement.shown.lines / (double)placement.own.lines;
    const double top = floor((double)(own.line - placement.own.line) * scale);
    return (Window){placement.shown.line + (int64_t)top - 1, (int64_t)ceil((double)own.lines * scale) + 3,
                    placement.shown.sample, placement.shown.samples};
}

bool checksums_add(Checksums *checksums, GDALDatasetH dataset, Placement placement, Arena *arena,
                   Error *error)
{
    const char *path = without_prefix(GDALGetDescription(dataset));
    TiffStorage found;
    if (!EQUAL(dataset_driver(dataset), "GTiff") || !tiff_describe(dataset, path, &found))
        return true;
    const TiffStorage *storage = arena_copy(arena, &found, 1, sizeof found, error);
    Cube *cube = arena_alloc(arena, 1, sizeof *cube, error);
    const char *copy = arena_format(arena, error, "%s", path);
    if (!storage || !cube || !copy)
        return false;
    *cube = (Cube){.path = copy,
                   .lines = GDALGetRasterYSize(dataset),
                   .samples = GDALGetRasterXSize(dataset),
                   .bands = GDALGetRasterCount(dataset)};
    GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(dataset, 1));
    if (!type_from_gdal(&type, &cube->type, path, &(Error){0}))
        cube->type = TYPE_FLOAT64; // it only sizes the buffers
    chunks_describe(cube, storage->shape);
    checksums->reader_bytes = max64(checksums->reader_bytes, cube->reader_bytes);

    const Window used = window_intersection(placement.own, (Window){0, cube->lines, 0, cube->samples});
    const int64_t line_bytes = cube->samples * cube->bands * type_bytes(cube->type);
    const int64_t step = round_up(divide_up(SLICE_BYTES, line_bytes), storage->stored.lines);
    for (int64_t line = used.line - used.line % step; used.lines && line < used.line + used.lines;
         line += step) {
        TiffSlice *slice = arena_alloc(arena, 1, sizeof *slice, error);
        if (!slice)
            return false;
        const Window own = window_intersection(used, (Window){line, step, 0, cube->samples});
        *slice = (TiffSlice){checksums->slices, cube, storage, own, .shown = shown_lines(placement, own)};
        checksums->slices = slice;
    }
    return true;
}

bool checksums_verify(const Checksums *checksums, Window window, Error *error)
{
    for (TiffSlice *slice = checksums->slices; slice; slice = slice->next) {
        const Window both = window_intersection(slice->shown, window);
        if (!both.lines || !both.samples)
            continue;
        // A slice that is known to be damaged is checked again, so that this caller gets the message too.
        if (atomic_exchange(&slice->begun, true) && !slice->damaged)
            continue;
        if (!tiff_verify(slice->storage, slice->cube, slice->own, error)) {
            slice->damaged = true;
            return false;
        }
    }
    return true;
}
