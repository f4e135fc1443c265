#include "engine/covariance.h"

#include "engine/memory.h"
#include "engine/results/results.h"
#include "engine/sums/stored.h"

static void complete_work(Accumulation *work, const Context *context, const ResultSink *sink)
{
    const SumsHeader *header = &work->first->header;
    work->all_groups |= work->checkpoint || context->ranks.size > 1;
    work->writes_matrices = sink->wants_estimates;
    work->identify = work->all_groups || work->others.count || sink->wants_sums;
    work->consumer = (Consumer){.take = results_take,
                                .reserve = memory_for_results(context, sink, header->bands),
                                .share = header->groups > 1 ? 0.2 : 0};
}

bool covariance_of_cubes(Context *context, Accumulation work, ResultSink *sink, Error *error)
{
    Results results = results_for(context, sink, NULL);
    Sums sums = {0};
    complete_work(&work, context, sink);
    work.consumer.user = &results;
    bool ok = accumulate(context, &work, &sums, error);
    if (ok && context->ranks.rank == 0)
        ok = results_finish(&results, &sums, error);
    results_free(&results);
    sums_free(&sums);
    return ok;
}

bool covariance_plan(Context *context, Accumulation work, const ResultSink *sink, PlanText *text,
                     Error *error)
{
    complete_work(&work, context, sink);
    PlanRequest request = accumulate_request(context, &work, work.first, &work.first->header);
    Plan plan;
    const Backend *backend = devices_plan(&context->devices, &request, work_in(&request), &plan, error);
    if (!backend)
        return false;
    Columns columns;
    const bool strips =
        columns_plan(&columns, context, &request, request.selection.bounds, backend, &plan, false);
    *text = strips ? columns_describe(&columns) : devices_describe(backend, &request, &plan);
    return true;
}

static bool merge(Context *context, StoredSums *stored, Results *results, Error *error)
{
    if (!memory_check_merge(context, results->sink, stored, error))
        return false;
    if (!stored_replay(stored, 1, (Consumer){.take = results_take, .user = results}, WHOLE_PROGRESS, error))
        return false;
    return results_finish(results, &stored->sums, error);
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
