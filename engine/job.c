#include "engine/job.h"

#include "engine/model/footprint.h"
#include "engine/model/trim.h"
#include "engine/turn.h"
#include "stream/scoring.h"

#include <inttypes.h>

// The shares of a turn's progress.
#define SCORING_SHARE 0.6
#define NOISE_SHARE 0.3      // where the noise takes a reading of its own
#define WRITING_SHARE 0.2    // of the matrices of groups
#define UNTRIMMED_SHARE 0.05 // of the first reading, among all those that trimming takes

int64_t job_held_bytes(const Context *context, const Job *job, const Sums *sums)
{
    const Reserve reserve = job->summing.reserve;
    const int64_t bands = sums->header.bands;
    const int64_t left_for_scoring =
        plan_margin(bands) + project_bytes(context->settings, job->summing.cubes.first);
    return reserve.fixed - left_for_scoring +
           sums->held_groups * (reserve.per_group + sums_group_bytes(bands));
}

// Noise is never trimmed.
static bool is_trimmed(const Context *context, const SumsHeader *header)
{
    return context->settings->trim > 0 && header->noise == NOISE_NONE;
}

static bool make_sums(Context *context, const Job *job, Accumulator *accumulator, ProgressSpan span,
                      Error *error)
{
    if (job->stored)
        return stored_read(job->stored, error);
    if (!is_trimmed(context, &accumulator->sums->header))
        return accumulate(accumulator, span, error);
    return accumulate(accumulator, span_part(span, 0, UNTRIMMED_SHARE, 1), error) &&
           trim_sums(accumulator, span_part(span, UNTRIMMED_SHARE, 1 - UNTRIMMED_SHARE, 1), error);
}

static bool take_noise(const Context *context, const Job *job, Error *error)
{
    const bool taken = model_take_noise(context, job->summing.differences, job->model, error);
    sums_free(job->summing.differences);
    return taken;
}

static bool fit(const Context *context, const Job *job, const Sums *sums, double progress, Error *error)
{
    Model *model = job->model;
    if (job->summing.noise && !take_noise(context, job, error))
        return false;
    if (!model_fit(context, job->training, sums, progress, model, error))
        return false;
    job->results->model = (ModelHeading){model->kind->label, model->noise, model->targets.values,
                                         context->settings->window, job->confusion};
    return true;
}

static bool score(Context *context, const Job *job, Accumulator *accumulator, const Sums *sums,
                  ProgressSpan span, Error *error)
{
    job->scores->in_turns = sums->held_groups < sums->header.groups;
    if (accumulator->columns.outputs)
        return project_strip(context, job->model, job->scores, &accumulator->columns, sums, error);
    return project(context, job->model, job->scores, job_held_bytes(context, job, sums), span, error);
}

// The share of a turn's progress that comes after its sums.
static double later_share(const Job *job, const Sums *sums)
{
    if (job->stored)
        return 1; // reading them takes next to no time
    if (job->scores)
        return SCORING_SHARE;
    return job->results && !job->model && sums->header.groups > 1 ? WRITING_SHARE : 0;
}

static bool take_turns(Context *context, const Job *job, Accumulator *accumulator, Sums *sums,
                       int64_t turn_groups, Error *error)
{
    if (!sums_hold(sums, turn_groups, error))
        return false;
    const double later = later_share(job, sums);
    for (Turn turn = {0}; turn_next(&turn, turn_groups, sums->header.groups, job->span);) {
        const ProgressSpan rest = span_part(turn.span, 1 - later, later, 1);
        sums->first_group = turn.first;
        sums->held_groups = turn.count;
        for (int64_t i = 0; i < turn.count; i++)
            moments_clear(&sums->moments[i]);
        if (!make_sums(context, job, accumulator, span_part(turn.span, 0, 1 - later, 1), error))
            return false;
        if (job->model && !fit(context, job, sums, rest.start, error))
            return false;
        if (job->results &&
            !results_take(job->results, sums, job->model ? (ProgressSpan){rest.start, 0} : rest, error))
            return false;
        if (job->scores && !score(context, job, accumulator, sums, rest, error))
            return false;
    }
    return true;
}

// Returns how many groups there is room to score at once, or 0 on an error.
static int64_t plan_scoring(Context *context, const Job *job, const SumsHeader *header, Error *error)
{
    const Input *input = job->summing.cubes.first;
    const ProjectionShape shape =
        model_shape(context->settings, job->training->kind, training_targets(job->training), header->bands);
    Scoring scoring =
        scoring_of(task_project(header->bands, input->source->cube.type, shape), NULL, NULL, NULL);
    PlanRequest request = accumulation_request(&job->summing, input, header);
    request.works = works_of(&scoring.work);
    request.reserve.fixed -= plan_margin(header->bands);
    Plan plan;
    return devices_plan(&context->devices, &request, work_in(&request), &plan, error) ? plan.groups : 0;
}

// Checks the budget of a job that has no cube, and so no plan. Returns the groups of a turn, which are as few
// as will do, or 0 on an error.
static int64_t check_budget(Context *context, const Job *job, Error *error)
{
    const SumsHeader *header = &job->stored->sums.header;
    const Reserve reserve = job->summing.reserve;
    const int64_t groups = job->summing.all_groups ? header->groups : 1;
    const int64_t bytes = reserve.fixed + groups * (reserve.per_group + sums_group_bytes(header->bands));
    context->facts.host_bytes = max64(context->facts.host_bytes, bytes);
    if (context->settings->memory && bytes > context->settings->memory)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: ⟦--memory⟧ is too little for %" PRId64 " bands; the minimum is %" PRId64 "M",
                    header->origin, header->bands, divide_up(bytes, MIB));
    return groups;
}

static bool run_on_stored(Context *context, const Job *job, Error *error)
{
    const int64_t turn_groups = job->summing.cubes.first
                                    ? plan_scoring(context, job, &job->stored->sums.header, error)
                                    : check_budget(context, job, error);
    return turn_groups &&
           take_turns(context, job, &(Accumulator){0}, &job->stored->sums, turn_groups, error) &&
           stored_check_unchanged(job->stored, error);
}

Accumulation job_summing(const Context *context, const Job *job)
{
    Accumulation summing = job->summing;
    summing.writes_matrices = job->results && job->results->sink->wants_estimates;
    summing.cubes.identify |= summing.cubes.others.count || (job->results && job->results->sink->wants_sums);
    // A strip holds only the pixels that were summed, and one score for each.
    summing.scores_strips = job->scores && training_targets(job->training) < 2 && !context->settings->best &&
                            !layers_have(&summing.cubes.first->selection.layers, LAYER_STATS_EXCLUDE);
    // A reading of the noise alone reserves this too, so that a refusal names the whole run's minimum.
    if (context->settings->trim > 0) {
        const Reserve trim = trim_reserve(context, &summing.cubes.first->header);
        summing.reserve =
            (Reserve){summing.reserve.fixed + trim.fixed, summing.reserve.per_group + trim.per_group};
    }
    return summing;
}

bool job_run(Context *context, const Job *job, Sums *sums, Error *error)
{
    if (job->stored)
        return run_on_stored(context, job, error);
    const Accumulation summing = job_summing(context, job);
    const SumsHeader *header = &summing.cubes.first->header;
    if (is_trimmed(context, header) && (summing.cubes.shard.count > 1 || context->ranks.size > 1))
        return FAIL(error, STATUS_OPTIONS,
                    "%s: ⟦--trim⟧ ranks all the pixels together, so ⟦--shard⟧ and MPI cannot split them",
                    header->origin);
    // Columns are scored where they were summed, so a GPU that the scores call for is started first.
    if (summing.scores_strips && header->column_width && context->settings->device.kind == DEVICE_AUTO)
        plan_scoring(context, job, header, &(Error){0});
    Accumulator accumulator;
    const bool ok = accumulator_open(&accumulator, context, &summing, sums, job->span, error) &&
                    take_turns(context, job, &accumulator, sums, accumulator.turn_groups, error);
    return accumulator_close(&accumulator, error) && ok;
}

static bool sum_noise(Context *context, const Job *main, Noise direction, ProgressSpan span, Error *error)
{
    Input neighbours = *main->summing.cubes.first;
    neighbours.header.noise = direction;
    Job job = {{main->summing.cubes, .all_groups = true, .reserve = main->summing.reserve}, .span = span};
    job.summing.cubes.first = &neighbours;
    return job_run(context, &job, main->summing.differences, error);
}

static bool has_room_for_noise(Context *context, const Job *job, Noise direction)
{
    Accumulation summing = job_summing(context, job);
    summing.noise = direction;
    return !job->stored && summing.cubes.first->header.grouping == GROUPING_NONE &&
           accumulation_has_room_for_noise(context, &summing);
}

bool job_run_with_noise(Context *context, Job job, Noise direction, Sums *sums, Error *error)
{
    if (has_room_for_noise(context, &job, direction)) {
        job.summing.noise = direction;
        return job_run(context, &job, sums, error);
    }
    if (!sum_noise(context, &job, direction, span_part(job.span, 0, NOISE_SHARE, 1), error))
        return false;
    job.span = span_part(job.span, NOISE_SHARE, 1 - NOISE_SHARE, 1);
    return (!job.model || take_noise(context, &job, error)) && job_run(context, &job, sums, error);
}
