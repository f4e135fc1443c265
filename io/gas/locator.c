#include "io/gas/locator.h"

#include "io/common/gdal_module.h"
#include "io/gas/plane.h"
#include "io/map/grid.h"

#include <math.h>
#include <stdlib.h>

#define DEGREE (M_PI / 180)
// These describe the ellipsoid of WGS 84.
#define EQUATORIAL_RADIUS 6378137.0
#define SQUARED_ECCENTRICITY 0.00669438

enum { TABLE_PIXELS = 1 << 16 };

static bool is_on_earth(const MapGrid *grid)
{
    return georeference_places(&grid->georeference) && (grid->georeference.wkt || grid->georeference.rpc);
}

bool locator_open(Locator *locator, const Source *source, const Settings *settings, Error *error)
{
    const Cube *cube = &source->cube;
    *locator = (Locator){.source = source, .uses_table = settings->glt || settings->ortho};
    if (locator->uses_table) {
        if (!glt_open(&locator->table, settings, cube, error))
            return false;
        locator->grid = locator->table.grid;
    } else if (cube->viewing.longitudes) {
        locator->kind = LOCATED_BY_ARRAYS;
        locator->arrays[0] = plane_open(cube, cube->viewing.longitudes, error);
        locator->arrays[1] = plane_open(cube, cube->viewing.latitudes, error);
        return !error->status;
    } else if (!source_map_grid(source, &locator->grid, &locator->arena, error)) {
        return false;
    }
    locator->kind = is_on_earth(&locator->grid) ? LOCATED_BY_GRID : LOCATED_NOT;
    return true;
}

void locator_close(Locator *locator)
{
    for (size_t i = 0; i < COUNT_OF(locator->arrays); i++)
        if (locator->arrays[i])
            locator->arrays[i]->close(locator->arrays[i]);
    glt_close(&locator->table);
    arena_free(&locator->arena);
}

static int64_t table_lines(const Locator *locator)
{
    return max64(1, TABLE_PIXELS / locator->grid.samples);
}

int64_t locator_bytes(const Locator *locator)
{
    if (!locator->uses_table)
        return 0;
    const int64_t pixels = table_lines(locator) * locator->grid.samples;
    return glt_reader_bytes(&locator->table, pixels) + pixels * (int64_t)sizeof(Position);
}

// Returns the first of the two pixel centres from which a coordinate is interpolated or extrapolated.
static int64_t centre_before(double coordinate, int64_t size)
{
    return max64(0, min64((int64_t)floor(coordinate - 0.5), size - 2));
}

// Differences are taken the short way round, for a swath that crosses the date line.
static double interpolate(const double *values, Window window, double x, double y)
{
    const int64_t left = centre_before(x - (double)window.sample, window.samples),
                  top = centre_before(y - (double)window.line, window.lines);
    const double *first = values + top * window.samples + left;
    const int64_t right = window.samples > 1, down = window.lines > 1 ? window.samples : 0;
    const double across = x - 0.5 - (double)(window.sample + left),
                 along = y - 0.5 - (double)(window.line + top);
    return *first + across * (1 - along) * remainder(first[right] - *first, 360) +
           (1 - across) * along * remainder(first[down] - *first, 360) +
           across * along * remainder(first[right + down] - *first, 360);
}

static bool transform_by_arrays(const Locator *locator, int64_t count, double *x, double *y, Error *error)
{
    const Cube *cube = &locator->source->cube;
    Window window = {0};
    for (int64_t i = 0; i < count; i++) {
        const Window near = {centre_before(y[i], cube->lines), min64(2, cube->lines),
                             centre_before(x[i], cube->samples), min64(2, cube->samples)};
        window = i ? window_union(window, near) : near;
    }
    Arena arena = {0};
    const int64_t pixels = window.lines * window.samples;
    double *values = arena_alloc(&arena, 2 * pixels, sizeof *values, error);
    const bool ok = values && plane_read(locator->arrays[0], 0, window, values, error) &&
                    plane_read(locator->arrays[1], 0, window, values + pixels, error);
    for (int64_t i = 0; ok && i < count; i++) {
        const double longitude = remainder(interpolate(values, window, x[i], y[i]), 360);
        y[i] = interpolate(values + pixels, window, x[i], y[i]);
        x[i] = longitude;
    }
    arena_free(&arena);
    return ok;
}

bool locator_transform(const Locator *locator, int64_t count, double *x, double *y, Error *error)
{
    if (!count || locator->kind == LOCATED_BY_ARRAYS)
        return !count || transform_by_arrays(locator, count, x, y, error);
    const GdalCalls *gdal = gdal_load(locator->grid.path, error);
    return gdal && gdal->to_degrees(&locator->grid, count, x, y, error);
}

// Coordinates in float32 are too coarse for a step of one pixel, so the steps are long.
bool locator_pixel_size(const Locator *locator, double *size, Error *error)
{
    const Cube *cube = &locator->source->cube;
    *size = 0;
    if (locator->uses_table || locator->kind == LOCATED_NOT)
        return true;
    const double step = (double)min64(32, min64(cube->lines, cube->samples)) / 2;
    const double sample = (double)cube->samples / 2, line = (double)cube->lines / 2;
    double x[] = {sample, sample + step, sample}, y[] = {line, line, line + step};
    if (!locator_transform(locator, COUNT_OF(x), x, y, error))
        return false;
    const double degrees =
        remainder(x[1] - x[0], 360) * (y[2] - y[0]) - remainder(x[2] - x[0], 360) * (y[1] - y[0]);
    const double bend = 1 - SQUARED_ECCENTRICITY * pow(sin(y[0] * DEGREE), 2);
    const double side = EQUATORIAL_RADIUS * DEGREE / bend / step *
                        sqrt(fabs(degrees) * cos(y[0] * DEGREE) * (1 - SQUARED_ECCENTRICITY));
    *size = isfinite(side) ? side : 0;
    return true;
}

// A plume's runs so far, and the pixel among them that is nearest to its peak.
typedef struct {
    PixelRun *runs;
    int64_t count, room, distance;
    Position nearest;
} Tracing;

typedef struct {
    const int32_t *labels;
    Window window;
    const PlumeList *list;
    Tracing *plumes;
    Arena *arena;
} Tracer;

static bool add_run(Tracing *plume, Position start, Arena *arena, Error *error)
{
    if (plume->count == plume->room) {
        plume->room = 2 * plume->room + 16;
        PixelRun *runs = arena_alloc(arena, plume->room, sizeof *runs, error);
        if (!runs)
            return false;
        for (int64_t i = 0; i < plume->count; i++)
            runs[i] = plume->runs[i];
        plume->runs = runs;
    }
    plume->runs[plume->count++] = (PixelRun){start.line, start.sample, 0};
    return true;
}

// `shown` has the cube's pixel for each of the line's, or is NULL if they are the cube's own.
static bool trace_line(const Tracer *tracer, Window row, const Position *shown, Error *error)
{
    const Window window = tracer->window;
    int32_t last = 0;
    for (int64_t sample = row.sample; sample < row.sample + row.samples; sample++) {
        const Position here = {(int32_t)row.line, (int32_t)sample}, at = shown ? shown[sample] : here;
        const int32_t label =
            window_holds(window, at.line, at.sample)
                ? tracer->labels[(at.sample - window.sample) * window.lines + at.line - window.line]
                : 0;
        const bool starts = label != last;
        last = label;
        if (!label)
            continue;
        Tracing *plume = &tracer->plumes[label - 1];
        const FoundPlume *found = &tracer->list->items[label - 1];
        const int64_t distance = llabs(at.line - found->line) + llabs(at.sample - found->sample);
        if (!plume->count || distance < plume->distance) {
            plume->distance = distance;
            plume->nearest = here;
        }
        if (starts && !add_run(plume, here, tracer->arena, error))
            return false;
        plume->runs[plume->count - 1].samples++;
    }
    return true;
}

static bool trace(const Locator *locator, const Tracer *tracer, Error *error)
{
    const Window window = tracer->window;
    if (!locator->uses_table) {
        for (int64_t line = window.line; !error->status && line < window.line + window.lines; line++)
            trace_line(tracer, (Window){line, 1, window.sample, window.samples}, NULL, error);
        return !error->status;
    }
    const int64_t step = table_lines(locator), samples = locator->grid.samples;
    Arena arena = {0};
    GltReader reader = {0};
    Position *shown = arena_alloc(&arena, step * samples, sizeof *shown, error);
    bool ok = shown && glt_reader_open(&reader, &locator->table, step * samples, &arena, error);
    for (int64_t top = 0; ok && top < locator->grid.lines; top += step) {
        const Window part = {top, min64(step, locator->grid.lines - top), 0, samples};
        ok = glt_read(&reader, part, &locator->source->cube, shown, error);
        for (int64_t line = 0; ok && line < part.lines; line++)
            ok = trace_line(tracer, (Window){top + line, 1, 0, samples}, shown + line * samples, error);
    }
    glt_reader_close(&reader);
    arena_free(&arena);
    return ok;
}

bool locator_place(Locator *locator, const int32_t *labels, Window window, PlumeList *list, Error *error)
{
    Arena *arena = &locator->arena;
    const Tracer tracer = {labels, window, list, arena_alloc(arena, list->count, sizeof(Tracing), error),
                           arena};
    if (!tracer.plumes || (list->count && !trace(locator, &tracer, error)))
        return false;
    for (int64_t i = 0; i < list->count; i++) {
        const Tracing *traced = &tracer.plumes[i];
        FoundPlume *plume = &list->items[i];
        plume->runs = traced->runs;
        plume->run_count = traced->count;
        if (!list->located || !traced->count)
            continue;
        plume->longitude = traced->nearest.sample + 0.5;
        plume->latitude = traced->nearest.line + 0.5;
        if (!locator_transform(locator, 1, &plume->longitude, &plume->latitude, error))
            return false;
    }
    return true;
}
