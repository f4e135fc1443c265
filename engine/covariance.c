#include "engine/covariance.h"

#include "engine/job.h"

// A checkpoint, and the reduction among ranks, take all the groups at once.
static Job job_for(const Context *context, Cubes cubes, bool checkpointed, Results *results)
{
    const bool all_groups = checkpointed || context->ranks.size > 1;
    cubes.identify = all_groups;
    const Reserve reserve = {results_bytes(context, results->sink, cubes.first->header.bands), 0};
    return (Job){{cubes, .all_groups = all_groups, .reserve = reserve},
                 .results = context->ranks.rank ? NULL : results};
}

bool covariance_of_cubes(Context *context, Cubes cubes, Checkpoint *checkpoint, ProgressSpan span,
                         ResultSink *sink, Error *error)
{
    Results results = results_for(context, sink, NULL);
    Sums sums = {0};
    Job job = job_for(context, cubes, checkpoint, &results);
    job.summing.checkpoint = checkpoint;
    job.span = span;
    const bool ok =
        job_run(context, &job, &sums, error) && (!job.results || results_finish(&results, &sums, error));
    results_free(&results);
    sums_free(&sums);
    return ok;
}

bool covariance_plan(Context *context, const Input *input, bool checkpointed, ResultSink *sink,
                     PlanText *text, Error *error)
{
    Results results = results_for(context, sink, NULL);
    const Job job = job_for(context, (Cubes){.first = input}, checkpointed, &results);
    const Accumulation summing = job_summing(context, &job);
    return accumulation_describe(context, &summing, text, error);
}

static bool merge(Context *context, StoredSums *stored, Results *results, Error *error)
{
    const int64_t bands = stored->sums.header.bands;
    // One file's moments are read beside the total.
    const int64_t bytes =
        results_bytes(context, results->sink, bands) + stored_table_bytes(stored) + moments_bytes(bands);
    const Job job = {
        .summing.reserve.fixed = bytes, .stored = stored, .results = results, .span = WHOLE_PROGRESS};
    return job_run(context, &job, &stored->sums, error) && results_finish(results, &stored->sums, error);
}

bool covariance_of_stored(Context *context, Paths files, ResultSink *sink, Error *error)
{
    Results results = results_for(context, sink, NULL);
    StoredSums stored;
    const bool ok =
        stored_open_shards(&stored, context, files, error) && merge(context, &stored, &results, error);
    results_free(&results);
    stored_close(&stored);
    return ok;
}

bool covariance_of_sums(Context *context, const Sums *sums, ResultSink *sink, Error *error)
{
    Results results = results_for(context, sink, NULL);
    const bool ok =
        results_take(&results, sums, WHOLE_PROGRESS, error) && results_finish(&results, sums, error);
    results_free(&results);
    return ok;
}
