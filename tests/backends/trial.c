#include "tests/backends/trial.h"

#include "core/memory_source.h"
#include "stream/scoring.h"
#include "stream/summing.h"
#include "tests/backends/scene.h"
#include "tests/support.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Sink sink;
    Trial trial;
    Arena arena;
    TrialScene scene;
    int64_t groups, width;
    Moments *totals;
    Projection *projections;
    float *scores; // BSQ
    PixelCounts counts;
    Summing summing;
    Scoring scoring;
} TrialRig;

static void expect(const TrialRig *rig, bool right, const char *what, int64_t i, int64_t j, long double got,
                   long double want)
{
    const Trial *t = &rig->trial;
    if (!right)
        fail_msg("%s (%" PRId64 ", %" PRId64 ") is %.18Lg, not %.18Lg: %" PRId64 " x %" PRId64 " x %" PRId64
                 " %s %s, values %d, fill %d, single %d, noise %d, columns %" PRId64 ", rows %" PRId64
                 ", seed %" PRIu64,
                 what, i, j, got, want, t->lines, t->samples, t->bands, type_name(t->type),
                 interleave_name(t->interleave), t->values, t->fill, t->single, t->noise, t->column_width,
                 t->shape.rows, t->seed);
}

// The pixels of a group that count, band by band.
static int64_t collect(TrialRig *rig, int64_t group, long double **rows)
{
    const Trial *trial = &rig->trial;
    const int64_t room = trial->lines * rig->width;
    long double *pixel = must_allocate(&rig->arena, trial->bands, sizeof *pixel);
    long double *values = must_allocate(&rig->arena, room * trial->bands, sizeof *values);
    for (int64_t band = 0; band < trial->bands; band++)
        rows[band] = values + band * room;
    int64_t count = 0;
    for (int64_t line = 0; line < trial->lines; line++)
        for (int64_t sample = group * rig->width; sample < min64(trial->samples, (group + 1) * rig->width);
             sample++)
            if (scene_observe(&rig->scene, trial, line, sample, pixel)) {
                for (int64_t band = 0; band < trial->bands; band++)
                    values[band * room + count] = pixel[band];
                count++;
            }
    return count;
}

// Every sum of products here is a whole number under 2^64, which a long double holds.
__attribute__((no_sanitize("address", "thread", "undefined"))) static long double
dot(const long double *a, const long double *b, int64_t count)
{
    long double sum = 0;
    for (int64_t p = 0; p < count; p++)
        sum += a[p] * (b ? b[p] : 1);
    return sum;
}

static void check_exact(const TrialRig *rig, const Moments *moments, long double *const *rows, int64_t count)
{
    const int64_t bands = moments->bands;
    for (int64_t i = 0; i <= bands; i++)
        for (int64_t j = 0; j <= i && j < bands; j++)
            if ((i == bands || rig->scene.live[i]) && rig->scene.live[j]) {
                const long double want = dot(rows[j], i < bands ? rows[i] : NULL, count);
                const Wide got = moments_row(moments, i)[j].exact;
                expect(rig, got == (Wide)want, "sum", i, j, (long double)got, want);
            }
}

static void check_real(TrialRig *rig, const Moments *moments, long double *const *rows, int64_t count)
{
    const int64_t bands = moments->bands;
    const long double tolerance = rig->trial.single ? 1e-5L : 1e-12L;
    double *mean = must_allocate(&rig->arena, bands, sizeof *mean),
           *covariance = must_allocate(&rig->arena, bands * bands, sizeof *covariance);
    long double *sigma = must_allocate(&rig->arena, bands, sizeof *sigma);
    moments_finish(moments, 0, mean, covariance);
    for (int64_t i = 0; i < bands; i++) {
        long double centre = 0;
        for (int pass = 0; pass < 2; pass++) {
            const long double shift = pass ? dot(rows[i], NULL, count) / count : rows[i][count - 1];
            for (int64_t p = 0; p < count; p++)
                rows[i][p] -= shift;
            centre += shift;
        }
        sigma[i] = sqrtl(dot(rows[i], rows[i], count) / count);
        if (!rig->scene.live[i])
            continue;
        expect(rig, fabsl(mean[i] - centre) <= 1e-12L * sigma[i] + 3e-16L * fabsl(centre), "mean", i, 0,
               mean[i], centre);
        for (int64_t j = 0; j <= i; j++) {
            const long double want = dot(rows[i], rows[j], count) / count, got = covariance[i * bands + j];
            expect(rig, !rig->scene.live[j] || fabsl(got - want) <= tolerance * sigma[i] * sigma[j],
                   "covariance", i, j, got, want);
        }
    }
}

static void check_moments(TrialRig *rig, int64_t live_bands)
{
    long double **rows = must_allocate(&rig->arena, rig->trial.bands, sizeof(long double *));
    for (int64_t group = 0; group < rig->groups; group++) {
        Moments *moments = &rig->totals[group];
        moments_admit(moments, live_bands);
        const int64_t count = collect(rig, group, rows);
        expect(rig, moments_count(moments) == count, "count", group, 0, moments_count(moments), count);
        if (moments->exact)
            check_exact(rig, moments, rows, count);
        else if (count)
            check_real(rig, moments, rows, count);
    }
}

static void make_projections(TrialRig *rig, int64_t outputs)
{
    const Trial *trial = &rig->trial;
    uint64_t seed = ~trial->seed;
    rig->scores = must_allocate(&rig->arena, outputs * trial->lines * trial->samples, sizeof(float));
    rig->projections = must_allocate(&rig->arena, rig->groups, sizeof(Projection));
    for (Projection *projection = rig->projections; projection < rig->projections + rig->groups;
         projection++) {
        const int64_t bands = trial->bands, size = projection_size(trial->shape, bands);
        double *values = must_allocate(&rig->arena, size, sizeof *values);
        *projection = projection_at(values, trial->shape, bands);
        for (int64_t i = 0; i < size; i++)
            values[i] = (double)random_between(&seed, -100, 100) / 8;
        for (int64_t i = 0; trial->shape.form == WEIGHTS_TRIANGULAR && i < bands * bands; i++)
            projection->weights[i] *= i % bands <= i / bands;
        // An angle needs directions that are no longer than 1.
        const int64_t axes = shape_axes(trial->shape, bands);
        for (int64_t i = 0; trial->shape.score == SCORE_ANGLE && i < trial->shape.directions * axes; i++)
            projection->directions[i] /= 13 * sqrt((double)axes);
    }
}

static bool keep_scores(Sink *sink, Window window, const float *scores, Error *error)
{
    (void)error;
    const TrialRig *rig = (const TrialRig *)sink;
    const Trial *trial = &rig->trial;
    for (int64_t output = 0; output < shape_outputs(trial->shape); output++)
        for (int64_t line = window.line; line < window.line + window.lines; line++, scores += window.samples)
            memcpy(rig->scores + (output * trial->lines + line) * trial->samples + window.sample, scores,
                   (size_t)window.samples * sizeof *scores);
    return true;
}

static void check_score(const TrialRig *rig, int64_t pixel, int64_t output, long double want)
{
    const float got = rig->scores[output * rig->trial.lines * rig->trial.samples + pixel];
    expect(rig, isnan(want) ? isnan(got) : fabsl(got - want) <= 2e-7L * fabsl(want) + 1e-5L, "score", pixel,
           output, got, want);
}

static double weight_of(const Trial *trial, const Projection *projection, int64_t axis, int64_t band)
{
    if (trial->shape.form == WEIGHTS_DIAGONAL)
        return axis == band ? projection->weights[band] : 0;
    return projection->weights[axis * trial->bands + band];
}

static void check_scores(TrialRig *rig)
{
    const Trial *trial = &rig->trial;
    const ProjectionShape shape = trial->shape;
    const int64_t axes = shape_axes(shape, trial->bands);
    long double *y = must_allocate(&rig->arena, axes, sizeof *y);
    long double *x = must_allocate(&rig->arena, trial->bands, sizeof *x);
    for (int64_t pixel = 0; pixel < trial->lines * trial->samples; pixel++) {
        const Projection *projection = &rig->projections[pixel % trial->samples / rig->width];
        const bool counts =
            scene_observe(&rig->scene, trial, pixel / trial->samples, pixel % trial->samples, x);
        long double energy = 0;
        for (int64_t axis = 0; axis < axes; axis++) {
            y[axis] = counts ? 0 : NAN;
            for (int64_t band = 0; band < trial->bands; band++)
                y[axis] += weight_of(trial, projection, axis, band) * (x[band] - projection->mean[band]);
            energy += y[axis] * y[axis];
        }
        for (int64_t output = 0; output < shape_outputs(shape); output++) {
            long double along = 0;
            for (int64_t axis = 0; shape.directions && axis < axes; axis++)
                along += y[axis] * projection->directions[output * axes + axis];
            const long double want[] = {[SCORE_LINEAR] = shape.score == SCORE_LINEAR ? y[output] : 0,
                                        [SCORE_ENERGY] = energy,
                                        [SCORE_COSINE] = energy == 0 ? 0 : along * along / energy,
                                        [SCORE_ANGLE] = acosl(along / sqrtl(energy))};
            check_score(rig, pixel, output, want[shape.score]);
        }
    }
}

static StreamSetup set_up(TrialRig *rig, Backend *backend, const Source *source)
{
    const Trial *trial = &rig->trial;
    int64_t *bands = must_allocate(&rig->arena, trial->bands, sizeof *bands),
            *ids = must_allocate(&rig->arena, rig->groups, sizeof *ids);
    for (int64_t band = 0; band < trial->bands; band++)
        bands[band] = band;
    for (int64_t group = 0; group < rig->groups; group++)
        ids[group] = 1 + group * rig->width;
    Arithmetic arithmetic = type_bytes(trial->type) <= 2 ? ARITHMETIC_EXACT : ARITHMETIC_DOUBLE;
    if (trial->single)
        arithmetic = ARITHMETIC_SINGLE;
    Error error = {0};
    assert_ok(counts_init(&rig->counts, trial->bands, &rig->arena, &error), &error);
    Work *work = trial->shape.rows ? &rig->scoring.work : &rig->summing.work;
    if (trial->shape.rows) {
        const Task task = task_project(trial->bands, trial->type, trial->shape);
        make_projections(rig, task_outputs(&task));
        memset(rig->counts.live, true, (size_t)trial->bands);
        rig->scoring = scoring_of(task, rig->projections, &rig->counts, &rig->sink);
    } else {
        rig->totals =
            moments_create(rig->groups, trial->bands, arithmetic == ARITHMETIC_EXACT, &rig->arena, &error);
        rig->summing = summing_of(task_sum(trial->bands, trial->type, arithmetic, trial->noise), rig->totals,
                                  &rig->counts);
    }
    work->backend = backend;
    StreamSetup setup = {
        .selection = {.source = source,
                      .bands = bands,
                      .bounds = {0, trial->lines, 0, trial->samples},
                      .validity =
                          validity_of(trial->type, &(Nodata){.fill = {{SCENE_NODATA}, trial->fill ? 1 : 0}}),
                      .layers = {.column_width = trial->column_width, .ids = ids, .groups = rig->groups}},
        .works = works_of(work),
        .window = {0, trial->lines, 0, trial->samples}};
    const PlanRequest request = {.selection = setup.selection,
                                 .works = setup.works,
                                 .threads = (int)max64(trial->threads, 1),
                                 .least_groups = rig->groups};
    assert_ok(plan_make(&request, backend, &setup.plan, &error), &error);
    if (trial->block_lines) {
        setup.plan.workers = request.threads;
        setup.plan.block_lines = trial->block_lines;
        setup.plan.block_samples = trial->block_samples ? trial->block_samples : trial->samples;
        setup.plan.block_pixels = (setup.plan.block_lines + 1) * (setup.plan.block_samples + 1);
    }
    return setup;
}

void trial_run(Backend *backend, Trial trial)
{
    TrialRig rig = {.sink.write = keep_scores,
                    .trial = trial,
                    .width = trial.column_width ? trial.column_width : trial.samples};
    rig.groups = divide_up(trial.samples, rig.width);
    rig.scene = scene_make(&trial, &rig.arena);
    Error error = {0};
    const Cube shape = {.lines = trial.lines,
                        .samples = trial.samples,
                        .bands = trial.bands,
                        .type = trial.type,
                        .interleave = trial.interleave};
    Source *source = memory_source_open(rig.scene.stored, &shape, &error);
    StreamSetup setup = set_up(&rig, backend, source);
    assert_ok(backend->open(backend, &setup.works.items[0]->task, &setup.plan, &error), &error);
    Stream *stream = stream_open(&setup, &error);
    assert_ok(stream, &error);
    // Odd seeds flush along the way, as a run with checkpoints does.
    Streamed streamed;
    for (int64_t lines = 0; lines < trial.lines; lines += streamed.lines)
        assert_ok(stream_run(stream, trial.seed % 2 ? 5 : INT64_MAX, &streamed, &error), &error);
    stream_close(stream);
    backend->close(backend);
    source->close(source);

    if (trial.shape.rows) {
        check_scores(&rig);
    } else {
        assert_memory_equal(rig.counts.live, rig.scene.live, (size_t)trial.bands);
        check_moments(&rig, counts_live_bands(&rig.counts));
    }
    arena_free(&rig.arena);
}
