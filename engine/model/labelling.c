#include "engine/model/labelling.h"

#include "base/blas_room.h"
#include "engine/pass/pass.h"

#include <string.h>

typedef struct {
    Scoring scoring;
    int64_t *counts;
} Counting;

static int64_t tile_bytes(const Model *model)
{
    return model->rule.axes * CLASS_TILE * (int64_t)sizeof(double);
}

// BLAS packs both operands, in buffers of its own.
static int64_t worker_bytes(const ClassRule *rule)
{
    const int64_t tile = rule->axes * CLASS_TILE * (int64_t)sizeof(double);
    return class_rule_calls_blas(rule) ? MIB + 3 * tile : tile;
}

int64_t labelling_bytes(const Settings *settings, int64_t bands)
{
    const ModelKind *kind = &model_kinds[settings->method];
    const ClassRule rule = {.axes = settings->components ? min64(settings->components, bands) : bands,
                            .whiteners = kind->whitens_each_class ? &(double){0} : NULL};
    return model_classifies(kind) ? worker_bytes(&rule) : 0;
}

static bool begin(Work *work, WorkStart start, Error *error)
{
    Scoring *scoring = (Scoring *)work;
    scoring->room =
        arena_alloc(&scoring->arena, start.plan->workers, (size_t)tile_bytes(scoring->user), error);
    const Model *model = scoring->user;
    if (class_rule_calls_blas(&model->rule) && !blas_make_room(start.plan->workers, error))
        return false;
    return scoring->room && scoring_begin(work, start, error);
}

// Returns the number of pixels in the tile that starts at `first`. One with no valid pixel is passed over.
static int64_t choose(const Scoring *scoring, int worker, const float *scores, int64_t first, int64_t area,
                      int32_t *chosen)
{
    const Model *model = scoring->user;
    const int64_t count = min64(CLASS_TILE, area - first);
    bool any = false;
    for (int64_t p = 0; p < count; p++) {
        any |= !isnan(scores[first + p]);
        chosen[p] = -1;
    }
    if (any)
        class_rule_apply(&model->rule, scores + first, area, count,
                         (double *)scoring->room + worker * model->rule.axes * CLASS_TILE, chosen);
    return count;
}

// The labels take the place of the first axis.
static bool write_labels(Scoring *scoring, int worker, Window window, const float *scores,
                         const int32_t *groups, Error *error)
{
    const int64_t *ids = ((const Model *)scoring->user)->summed.ids, area = window.lines * window.samples;
    float *labels = scoring->rasters + worker * scoring->raster_floats;
    int32_t chosen[CLASS_TILE];
    for (int64_t first = 0; first < area; first += CLASS_TILE) {
        const int64_t count = choose(scoring, worker, scores, first, area, chosen);
        for (int64_t p = 0; p < count; p++)
            labels[first + p] = chosen[p] < 0 ? NAN : (float)ids[chosen[p]];
    }
    return scoring_write(scoring, worker, window, scores, groups, error);
}

void labelling_init(Scoring *scoring, const Model *model)
{
    scoring->user = model;
    scoring->emit = write_labels;
    scoring->work.begin = begin;
    scoring->work.outputs = 1;
    scoring->work.worker_bytes += worker_bytes(&model->rule);
}

static bool count_labels(Scoring *scoring, int worker, Window window, const float *scores,
                         const int32_t *groups, Error *error)
{
    (void)error;
    const int64_t classes = ((const Model *)scoring->user)->rule.count, area = window.lines * window.samples;
    int64_t *counts = ((Counting *)scoring)->counts;
    int32_t chosen[CLASS_TILE];
    for (int64_t first = 0; first < area; first += CLASS_TILE) {
        const int64_t count = choose(scoring, worker, scores, first, area, chosen);
        for (int64_t p = 0; p < count; p++)
            if (chosen[p] >= 0)
                __atomic_fetch_add(&counts[groups[first + p] * classes + chosen[p]], 1, __ATOMIC_RELAXED);
    }
    return true;
}

// Each class is a group of the pass, and all have the same projection.
bool labelling_count(Context *context, const Model *model, const Input *input, int64_t held_bytes,
                     // NOLINTNEXTLINE(readability-non-const-parameter): the work writes through it
                     ProgressSpan span, int64_t *counts, Error *error)
{
    const int64_t bands = model->header.bands, classes = model->rule.count;
    Arena arena = {0};
    PixelCounts pixels;
    const Projection *shared = model_projections_for(model, &input->source->cube, &arena, error);
    Projection *projections = arena_alloc(&arena, classes, sizeof *projections, error);
    bool ok = !error->status && counts_init(&pixels, bands, &arena, error);
    if (ok) {
        memset(pixels.live, true, (size_t)bands);
        for (int64_t c = 0; c < classes; c++)
            projections[c] = *shared;
        Counting work = {scoring_of(task_project(bands, input->source->cube.type, model->shape), projections,
                                    &pixels, &(Sink){.in_memory = true}),
                         counts};
        labelling_init(&work.scoring, model);
        work.scoring.emit = count_labels;
        Pass pass = {{input->selection, works_of(&work.scoring.work), .reserve.fixed = held_bytes},
                     .window = input->selection.bounds,
                     .span = span};
        Selection *selection = &pass.request.selection;
        selection->bands = model->header.source_bands;
        selection->fill_search = (FillSearch){0};
        selection->layers.ids = model->summed.ids;
        selection->layers.groups = pass.request.least_groups = classes;
        pass.left = work_in(&pass.request);
        ok = pass_prepare(context, &pass, error) && pass_run(context, &pass, error);
    }
    arena_free(&arena);
    return ok;
}
