#include "core/georeference.h"

#include <math.h>
#include <string.h>

bool georeference_places(const Georeference *georeference)
{
    return georeference->has_transform || georeference->point_count || georeference->rpc ||
           georeference->unread_keys;
}

// Formats keep these to different numbers of digits.
static bool near(const double *a, const double *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (fabs(a[i] - b[i]) > 1e-12 * fabs(a[i]))
            return false;
    return true;
}

static bool points_equal(const ControlPoint *a, const ControlPoint *b)
{
    return near((double[]){a->sample, a->line, a->x, a->y}, (double[]){b->sample, b->line, b->x, b->y}, 4);
}

bool georeferences_equal(const Georeference *a, const Georeference *b)
{
    if (a->unread_keys || b->unread_keys)
        return a->unread_keys && b->unread_keys && strcmp(a->unread_keys, b->unread_keys) == 0;
    if (a->has_transform != b->has_transform || a->point_count != b->point_count)
        return false;
    const bool same_system = a->wkt && b->wkt ? strcmp(a->wkt, b->wkt) == 0 : true;
    if (a->has_transform)
        return same_system && near(a->transform, b->transform, 6);
    for (int64_t i = 0; i < a->point_count; i++)
        if (!points_equal(&a->points[i], &b->points[i]))
            return false;
    if (a->point_count)
        return same_system;
    return a->rpc && b->rpc && near(a->rpc, b->rpc, RPC_COUNT);
}

bool georeference_crop(Georeference *georeference, int64_t line, int64_t sample, Arena *arena, Error *error)
{
    const double down = (double)line, across = (double)sample;
    double *transform = georeference->transform;
    transform[0] += across * transform[1] + down * transform[2];
    transform[3] += across * transform[4] + down * transform[5];
    if (georeference->point_count) {
        ControlPoint *points =
            arena_copy(arena, georeference->points, georeference->point_count, sizeof *points, error);
        if (!points)
            return false;
        for (int64_t i = 0; i < georeference->point_count; i++) {
            points[i].line -= down;
            points[i].sample -= across;
        }
        georeference->points = points;
    }
    if (georeference->rpc) {
        double *rpc = arena_copy(arena, georeference->rpc, RPC_COUNT, sizeof *rpc, error);
        if (!rpc)
            return false;
        rpc[RPC_LINE_OFFSET] -= down;
        rpc[RPC_SAMPLE_OFFSET] -= across;
        georeference->rpc = rpc;
    }
    return true;
}

// Returns whether a pixel's two coordinates differ by more than half the way to its nearer neighbour.
static bool centres_disagree(const double *a, const double *b, int64_t count)
{
    for (int64_t i = 0; a && b && i < count; i++) {
        const double before = i > 0 ? fabs(a[i] - a[i - 1]) : INFINITY;
        const double after = i + 1 < count ? fabs(a[i + 1] - a[i]) : INFINITY;
        if (fabs(b[i] - a[i]) > fmin(before, after) / 2)
            return true;
    }
    return false;
}

static bool is_uneven(const Georeference *georeference)
{
    return georeference->has_geolocation && !georeference->has_transform && georeference->line_centres &&
           georeference->sample_centres;
}

// Returns the distance in degrees of latitude, or NaN if either place is fill.
static double distance(const double a[2], const double b[2])
{
    if (fabs(a[0]) > 90 || fabs(b[0]) > 90)
        return NAN;
    return hypot(a[0] - b[0], remainder(a[1] - b[1], 360) * cos(a[0] * M_PI / 180));
}

// The corners of a swath make a rough parallelogram. Arrays with any other corners say nothing of its place.
static bool outline_a_swath(const double (*corners)[2])
{
    if (!corners)
        return false;
    const double *first = corners[0], opposite[] = {corners[1][0] + corners[2][0] - first[0],
                                                    corners[1][1] + corners[2][1] - first[1]};
    return distance(opposite, corners[3]) < distance(first, corners[3]) / 5;
}

// Returns whether a corner differs by more than half a pixel, and by more than the rounding of float32.
static bool corners_disagree(const MapGrid *grid, const double (*a)[2], const double (*b)[2])
{
    if (!outline_a_swath(a) || !outline_a_swath(b))
        return false;
    const double pixel =
        fmax(distance(a[0], a[1]) / (double)grid->samples, distance(a[0], a[2]) / (double)grid->lines);
    for (int corner = 0; corner < 4; corner++)
        if (distance(a[corner], b[corner]) > fmax(pixel / 2, 2e-5))
            return true;
    return false;
}

bool grids_disagree(const MapGrid *a, const MapGrid *b)
{
    const Georeference *first = &a->georeference, *second = &b->georeference;
    if (first->has_transform || second->has_transform)
        return is_uneven(first) || is_uneven(second);
    return corners_disagree(a, first->corners, second->corners) ||
           centres_disagree(first->line_centres, second->line_centres, a->lines) ||
           centres_disagree(first->sample_centres, second->sample_centres, a->samples);
}
