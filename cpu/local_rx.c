// A ring's moments are those of the outer window less those of the inner, and each window's are running sums,
// so the cost of a pixel does not depend on their area. The sums start afresh in each tile. Tiles depend on
// the windows alone, so a score has the same bits whatever the blocks.
#include "cpu/local_rx.h"

#include "core/samples.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

// Running sums carry the rounding of every value that has passed through them. Where a pivot is under this
// share of the tile's squares, that could show in the score, and the ring is summed again by itself.
#define LEAST_RUNNING_PIVOT 1e-9
// A ring is singular if a pivot is under this share of its own squares.
#define LEAST_PIVOT 1e-10

enum { ORIGIN_PIXELS = 15 };

typedef struct {
    int64_t line, sample;
} PixelPlace;

// A window whose background has one value along an axis.
typedef struct {
    Window window;
    int64_t axis;
    double value; // NaN until a pixel has been seen
} FlatGround;

typedef struct {
    LocalRoute *route;
    const Task *task;
    const Block *block;
    Window window, region;     // the pixels to score, and those with their halo
    int64_t vectors;           // in a set of moments
    PixelPlace waiting[LANES]; // the pixels in the batch
    int waiting_count;
    FlatGround flat; // the last that was found
} Tile;

static int64_t spectrum_length(const Task *task)
{
    return round_up(task->shape.rows + 1, LANES);
}

static int64_t product_rows(const Task *task)
{
    return task->local.statistic == LOCAL_COVARIANCE ? task->shape.rows : 0;
}

static int64_t moment_vectors(const Task *task)
{
    int64_t vectors = spectrum_length(task) / LANES;
    for (int64_t row = 0; row < product_rows(task); row++)
        vectors += row / LANES + 1;
    return vectors;
}

static SlidingWindow carve_window(const Task *task, int64_t size, Carver *carver)
{
    SlidingWindow window = {.size = size};
    window.columns = carve(carver, (task->tile + size - 1) * moment_vectors(task), sizeof(Lanes));
    window.total = carve(carver, moment_vectors(task), sizeof(Lanes));
    return window;
}

void local_rx_layout(LocalRoute *route, const Task *task, int64_t block_pixels, Carver *carver)
{
    const int64_t side = task->tile + task->local.windows.outer - 1, area = min64(side * side, block_pixels);
    const int64_t length = spectrum_length(task), size = product_rows(task), rows = distances_rows(size);
    route->places = carve(carver, block_pixels, sizeof *route->places);
    route->line_pixels = carve(carver, side, sizeof *route->line_pixels);
    route->origin = carve(carver, task->bands, sizeof(double));
    route->slice = carve(carver, side * task->bands, sizeof(double));
    route->spectra = carve(carver, area * length, sizeof(double));
    route->zeros = carve(carver, length, sizeof(double));
    route->centred = carve(carver, length, sizeof(double));
    route->squares = carve(carver, length, sizeof(double));
    route->pixels = carve(carver, area, sizeof *route->pixels);
    route->inner = carve_window(task, task->local.windows.inner, carver);
    route->outer = carve_window(task, task->local.windows.outer, carver);
    route->ring = carve(carver, moment_vectors(task), sizeof(Lanes));
    route->least_pivots = carve(carver, size, sizeof(Lanes));
    route->batch.size = size;
    route->batch.count = carve(carver, 1, sizeof(Lanes));
    route->batch.sums = carve(carver, size, sizeof(Lanes));
    route->batch.products = carve(carver, cell_index(rows, 0), sizeof(Lanes));
    route->batch.pivots = carve(carver, rows, sizeof(Lanes));
    route->batch.reciprocals = carve(carver, rows, sizeof(Lanes));
    route->batch.panel = carve(carver, rows * PANEL_ROWS, sizeof(Lanes));
}

// Loading a tile

static int32_t place_in_list(const Tile *tile, int64_t line, int64_t sample)
{
    const Window read = tile->block->read;
    return tile->route->places[(line - read.line) * read.samples + sample - read.sample];
}

static TilePixel *pixel_at(const Tile *tile, int64_t line, int64_t sample)
{
    const Window region = tile->region;
    return &tile->route->pixels[(line - region.line) * region.samples + sample - region.sample];
}

static int compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

// The median of a few of the tile's pixels, which keeps the sums small whatever an outlier holds. False if
// the tile has no pixel to score.
static bool choose_origin(const Tile *tile)
{
    const Window window = tile->window;
    const int64_t area = window.lines * window.samples;
    uint32_t pixels[ORIGIN_PIXELS];
    int count = 0;
    for (int64_t i = 0; i < area && count < ORIGIN_PIXELS; i++) {
        const int32_t place =
            place_in_list(tile, window.line + i / window.samples, window.sample + i % window.samples);
        if (place < 0)
            continue;
        pixels[count++] = tile->block->pixels[place];
        i += area / ORIGIN_PIXELS;
    }
    for (int64_t band = 0; count && band < tile->task->bands; band++) {
        double values[ORIGIN_PIXELS];
        for (int i = 0; i < count; i++)
            values[i] = sample_minus(tile->block->values, tile->task->type,
                                     pixels[i] + band * tile->block->strides.band, 0);
        qsort(values, (size_t)count, sizeof *values, compare_doubles);
        tile->route->origin[band] = values[count / 2];
    }
    return count > 0;
}

static void load_line(const Tile *tile, int64_t line, const double *weights)
{
    const LocalRoute *route = tile->route;
    const Block *block = tile->block;
    const Window region = tile->region;
    const int length = (int)spectrum_length(tile->task), axes = (int)tile->task->shape.rows;
    const int64_t background_count = block->runs->group == 0 ? block->runs->count : 0;
    double *const spectra = route->spectra + (line - region.line) * region.samples * length;
    int count = 0;
    for (int64_t sample = region.sample; sample < region.sample + region.samples; sample++) {
        const int32_t place = place_in_list(tile, line, sample);
        TilePixel *pixel = pixel_at(tile, line, sample);
        *pixel = (TilePixel){.background = route->zeros};
        if (place < 0)
            continue;
        double *spectrum = spectra + (int64_t)count * length;
        spectrum[axes] = 1;
        *pixel =
            (TilePixel){spectrum, place < background_count ? spectrum : route->zeros, &block->scores[place]};
        route->line_pixels[count++] = block->pixels[place];
    }
    if (!count)
        return;
    const int bands = (int)tile->task->bands;
    const bool planar = block->strides.band != 1;
    gather(tile->task, block, route->line_pixels, count, route->origin, route->slice, count);
    cblas_dgemm(CblasRowMajor, planar ? CblasTrans : CblasNoTrans, CblasTrans, count, axes, bands, 1,
                route->slice, planar ? count : bands, weights, bands, 0, spectra, length);
}

VECTORISED static void sum_squares(const Tile *tile)
{
    const int64_t vectors = spectrum_length(tile->task) / LANES;
    Lanes *squares = (Lanes *)tile->route->squares;
    memset(squares, 0, (size_t)vectors * sizeof(Lanes));
    for (int64_t i = 0; i < tile->region.lines * tile->region.samples; i++) {
        const Lanes *spectrum = (const Lanes *)tile->route->pixels[i].background;
        for (int64_t j = 0; j < vectors; j++)
            squares[j] += spectrum[j] * spectrum[j];
    }
}

// Running sums

VECTORISED static void exchange_spectra(const Task *task, Lanes *moments, const double *entering,
                                        const double *leaving)
{
    const Lanes *in = (const Lanes *)entering, *out = (const Lanes *)leaving;
    for (int64_t j = 0, vectors = spectrum_length(task) / LANES; j < vectors; j++)
        *moments++ += in[j] - out[j];
    for (int64_t row = 0, rows = product_rows(task); row < rows; row++) {
        const double added = entering[row], removed = leaving[row];
        for (int64_t j = 0; j <= row / LANES; j++)
            *moments++ += added * in[j] - removed * out[j];
    }
}

// `leaving` may be NULL. These loops are over doubles, as GCC spills a vector of Lanes that is wider than a
// register.
VECTORISED static void exchange_moments(int64_t vectors, Lanes *total, const Lanes *entering,
                                        const Lanes *leaving)
{
    double *restrict sums = (double *)total;
    const double *in = (const double *)entering, *out = (const double *)leaving;
    if (leaving)
        for (int64_t i = 0; i < vectors * LANES; i++)
            sums[i] += in[i] - out[i];
    else
        for (int64_t i = 0; i < vectors * LANES; i++)
            sums[i] += in[i];
}

VECTORISED static void subtract_moments(int64_t count, double *restrict ring, const double *outer,
                                        const double *inner)
{
    for (int64_t i = 0; i < count; i++)
        ring[i] = outer[i] - inner[i];
}

static Window window_at(const Tile *tile, int64_t size, PixelPlace at)
{
    return window_sliding_over((Window){at.line, 1, at.sample, 1}, size, tile->region);
}

// Leaves the window's columns on no line, just above the first that they need.
static void start_window(const Tile *tile, SlidingWindow *window)
{
    window->track = window_sliding_over(tile->window, window->size, tile->region);
    window->track.lines = 0;
    memset(window->columns, 0, (size_t)(window->track.samples * tile->vectors) * sizeof(Lanes));
}

// Moves the window to the start of a line of the tile.
static void slide_down(const Tile *tile, SlidingWindow *window, int64_t line)
{
    const Window to = window_at(tile, window->size, (PixelPlace){line, tile->window.sample});
    Window *track = &window->track;
    while (track->line + track->lines < to.line + to.lines) {
        const bool full = track->lines == window->size;
        for (int64_t i = 0; i < track->samples; i++)
            exchange_spectra(tile->task, window->columns + i * tile->vectors,
                             pixel_at(tile, track->line + track->lines, track->sample + i)->background,
                             full ? pixel_at(tile, track->line, track->sample + i)->background
                                  : tile->route->zeros);
        if (full)
            track->line++;
        else
            track->lines++;
    }
    window->sample = track->sample;
    memset(window->total, 0, (size_t)tile->vectors * sizeof(Lanes));
    for (int64_t i = 0; i < window->size; i++)
        exchange_moments(tile->vectors, window->total, window->columns + i * tile->vectors, NULL);
}

static void slide_right(const Tile *tile, SlidingWindow *window, PixelPlace at)
{
    for (const Window to = window_at(tile, window->size, at); window->sample < to.sample; window->sample++) {
        const Lanes *leaving = window->columns + (window->sample - window->track.sample) * tile->vectors;
        exchange_moments(tile->vectors, window->total, leaving + window->size * tile->vectors, leaving);
    }
}

static void ring_from_windows(const Tile *tile, PixelPlace at)
{
    LocalRoute *route = tile->route;
    slide_right(tile, &route->outer, at);
    slide_right(tile, &route->inner, at);
    subtract_moments(tile->vectors * LANES, (double *)route->ring, (const double *)route->outer.total,
                     (const double *)route->inner.total);
}

static const double *less_origin(const Tile *tile, const double *spectrum, const double *origin)
{
    double *centred = tile->route->centred;
    for (int64_t axis = 0; axis < tile->task->shape.rows; axis++)
        centred[axis] = spectrum[axis] - origin[axis];
    centred[tile->task->shape.rows] = 1;
    return centred;
}

// Sums a ring, which has some pixel, about the first of them. Returns the pixel's spectrum about the same.
static const double *ring_from_pixels(const Tile *tile, PixelPlace at)
{
    const LocalRoute *route = tile->route;
    const Window outer = window_at(tile, route->outer.size, at),
                 inner = window_at(tile, route->inner.size, at);
    const double *origin = route->zeros;
    memset(route->ring, 0, (size_t)tile->vectors * sizeof(Lanes));
    for (int64_t line = outer.line; line < outer.line + outer.lines; line++)
        for (int64_t sample = outer.sample; sample < outer.sample + outer.samples; sample++) {
            const double *spectrum = pixel_at(tile, line, sample)->background;
            if (spectrum == route->zeros || window_holds(inner, line, sample))
                continue;
            if (origin == route->zeros)
                origin = spectrum;
            exchange_spectra(tile->task, route->ring, less_origin(tile, spectrum, origin), route->zeros);
        }
    return less_origin(tile, pixel_at(tile, at.line, at.sample)->spectrum, origin);
}

// Scores

// Puts the ring and its pixel in a lane of the batch. `squares` is the tile's, or NULL if the ring was summed
// by itself.
static void fill_lane(const Tile *tile, int lane, const double *spectrum, const double *squares)
{
    const DistanceBatch *batch = &tile->route->batch;
    const double *sums = (const double *)tile->route->ring, *row = sums + spectrum_length(tile->task);
    Lanes *product = batch->products, *pixel = product + cell_index(batch->size, 0);
    (*batch->count)[lane] = sums[batch->size];
    for (int64_t i = 0; i < batch->size; i++) {
        batch->sums[i][lane] = sums[i];
        pixel[i][lane] = spectrum[i];
        tile->route->least_pivots[i][lane] =
            squares ? LEAST_RUNNING_PIVOT * squares[i] : LEAST_PIVOT * row[i];
        for (int64_t j = 0; j <= i; j++)
            product[j][lane] = row[j];
        product += i + 1;
        row += round_up(i + 1, LANES);
    }
}

// Writes the score of a lane that is solved. If a pivot is too small the score is NaN, and the first such
// axis is returned; otherwise -1 is.
static int64_t take_lane(const Tile *tile, int lane)
{
    const DistanceBatch *batch = &tile->route->batch;
    int64_t axis = 0;
    while (axis < batch->size && batch->pivots[axis][lane] > tile->route->least_pivots[axis][lane])
        axis++;
    const bool regular = axis == batch->size;
    const double divisor = (*batch->count)[lane] - (double)tile->task->local.ddof;
    const PixelPlace at = tile->waiting[lane];
    *pixel_at(tile, at.line, at.sample)->score =
        regular ? (float)(divisor * fabs(batch->pivots[batch->size][lane])) : NAN;
    return regular ? -1 : axis;
}

// Flat ground, such as a saturated cloud, is singular beyond doubt, so its rings need not be summed again.
// Along a line, only the columns that the last window lacked are looked at.
static bool is_flat(Tile *tile, PixelPlace at, int64_t axis)
{
    const Window outer = window_at(tile, tile->route->outer.size, at), last = tile->flat.window;
    const bool follows = last.samples && axis == tile->flat.axis && outer.line == last.line &&
                         outer.sample >= last.sample && outer.sample < last.sample + last.samples;
    double value = follows ? tile->flat.value : NAN;
    for (int64_t sample = follows ? last.sample + last.samples : outer.sample;
         sample < outer.sample + outer.samples; sample++)
        for (int64_t line = outer.line; line < outer.line + outer.lines; line++) {
            const double *spectrum = pixel_at(tile, line, sample)->background;
            if (spectrum == tile->route->zeros)
                continue;
            if (!isnan(value) && spectrum[axis] != value)
                return false;
            value = spectrum[axis];
        }
    tile->flat = (FlatGround){outer, axis, value};
    return true;
}

static void score_waiting(Tile *tile)
{
    const DistanceBatch *batch = &tile->route->batch;
    distances_solve(batch, tile->task->local.shrinkage);
    int doubtful[LANES], doubts = 0;
    for (int lane = 0; lane < tile->waiting_count; lane++) {
        const int64_t axis = take_lane(tile, lane);
        if (axis >= 0 && !is_flat(tile, tile->waiting[lane], axis))
            doubtful[doubts++] = lane;
    }
    for (int i = 0; i < doubts; i++)
        fill_lane(tile, doubtful[i], ring_from_pixels(tile, tile->waiting[doubtful[i]]), NULL);
    if (doubts)
        distances_solve(batch, tile->task->local.shrinkage);
    for (int i = 0; i < doubts; i++)
        take_lane(tile, doubtful[i]);
    tile->waiting_count = 0;
}

// The axes are whitened, so that the variance along each is 1.
static float distance_from_mean(const Tile *tile, PixelPlace at)
{
    const int64_t axes = tile->task->shape.rows;
    const double *sums = (const double *)tile->route->ring;
    const double *spectrum = pixel_at(tile, at.line, at.sample)->spectrum;
    bool doubtful = false;
    for (int64_t axis = 0; axis < axes; axis++)
        doubtful |= tile->route->squares[axis] > 1 / (LEAST_RUNNING_PIVOT * LEAST_RUNNING_PIVOT);
    if (doubtful)
        spectrum = ring_from_pixels(tile, at);
    const double share = 1 / sums[axes];
    double distance = 0;
    for (int64_t axis = 0; axis < axes; axis++) {
        const double offset = spectrum[axis] - sums[axis] * share;
        distance += offset * offset;
    }
    return (float)distance;
}

static bool is_abandoned(const Tile *tile)
{
    return tile->block->abandoned && *tile->block->abandoned;
}

static void score_pixel(Tile *tile, PixelPlace at)
{
    const Task *task = tile->task;
    const TilePixel *pixel = pixel_at(tile, at.line, at.sample);
    if (!pixel->spectrum || is_abandoned(tile))
        return;
    ring_from_windows(tile, at);
    const double count = ((const double *)tile->route->ring)[task->shape.rows];
    if (count < (double)local_rx_fewest_pixels(&task->local, task->shape.rows)) {
        *pixel->score = NAN;
    } else if (task->local.statistic == LOCAL_MEAN) {
        *pixel->score = distance_from_mean(tile, at);
    } else {
        fill_lane(tile, tile->waiting_count, pixel->spectrum, tile->route->squares);
        tile->waiting[tile->waiting_count++] = at;
    }
    if (tile->waiting_count == LANES)
        score_waiting(tile);
}

static void score_tile(Tile *tile, const double *weights)
{
    LocalRoute *route = tile->route;
    const Window window = tile->window, region = tile->region;
    if (is_abandoned(tile) || !choose_origin(tile))
        return;
    for (int64_t line = region.line; line < region.line + region.lines; line++)
        load_line(tile, line, weights);
    sum_squares(tile);
    start_window(tile, &route->outer);
    start_window(tile, &route->inner);
    for (int64_t line = window.line; line < window.line + window.lines && !is_abandoned(tile); line++) {
        slide_down(tile, &route->outer, line);
        slide_down(tile, &route->inner, line);
        for (int64_t sample = window.sample; sample < window.sample + window.samples; sample++)
            score_pixel(tile, (PixelPlace){line, sample});
    }
    if (tile->waiting_count)
        score_waiting(tile);
}

void local_rx_block(LocalRoute *route, const Task *task, const Block *block, const Projection *projection)
{
    const Window whole = block->window, read = block->read;
    memset(route->places, -1, (size_t)(read.lines * read.samples) * sizeof *route->places);
    for (int32_t i = 0; i < block->pixel_count; i++)
        route->places[block_position(block, i)] = i;
    for (int64_t line = whole.line; line < whole.line + whole.lines; line += task->tile)
        for (int64_t sample = whole.sample; sample < whole.sample + whole.samples; sample += task->tile) {
            Tile tile = {route, task, block, .vectors = moment_vectors(task)};
            tile.window = window_intersection((Window){line, task->tile, sample, task->tile}, whole);
            tile.region = window_sliding_over(tile.window, task->local.windows.outer, read);
            score_tile(&tile, projection->weights);
        }
}
