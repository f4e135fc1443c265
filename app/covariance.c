// `hsicov CUBE...`: the covariance of one cube, of a pool of them, or of each in a batch.
#include "engine/covariance.h"
#include "app/batch.h"
#include "app/checkpoint.h"
#include "app/commands.h"
#include "app/outputs.h"
#include "io/result_files.h"

static bool attempt(void *user, Error *error)
{
    Item *item = user;
    Invocation *invocation = item->invocation;
    const bool writes = invocation->context.ranks.rank == 0;
    CheckpointFile checkpoint = checkpoint_file(invocation);
    const Cubes cubes = {&item->input, item->others, .shard = item->shard};
    ResultFiles files = result_files(item->outputs.paths);
    files.writing = invocation->options.writing;
    // The checkpoint goes once the outputs are there, so they must be on the disk by then.
    if (invocation->options.checkpoint)
        files.writing.sync = TOGGLE_ON;
    bool ok = !writes || result_files_open(&files, &invocation->printer, error);
    ok = ok &&
         covariance_of_cubes(&invocation->context, cubes, item->checkpointed ? &checkpoint.checkpoint : NULL,
                             item->span, &files.sink, error);
    if (ok && writes)
        ok = result_files_publish(&files, error);
    if (ok && writes)
        summarise_result(&invocation->context, item->summary);
    result_files_close(&files);
    item->checkpoint_refused = checkpoint.refused;
    return ok;
}

static bool run_item(Item *item, Error *error)
{
    Context *context = &item->invocation->context;
    input_announce(&item->input, context);
    if (item->shard.count > 1 && !result_files(item->outputs.paths).sink.wants_sums)
        log_say(&context->log, LEVEL_NOTICE,
                "%s: this is the matrix of one shard alone; write .hcs to merge shards", item->path);
    return context_attempt(context, attempt, item, error);
}

static bool is_batch(const Options *options)
{
    if (options->pool)
        return false;
    if (options->inputs.count > 1)
        return true;
    // A list or a pattern may happen to name one cube. With --shard that is still a batch, or each shard
    // would write the matrix of its own lines as the cube's.
    const bool shards_lines = !options->list && result_files(options->outputs).sink.wants_sums;
    return options->settings.shard.count > 1 && outputs_have_pattern(options) && !shards_lines;
}

bool run_covariance(Invocation *invocation, Error *error)
{
    const Options *options = &invocation->options;
    if (!result_files_check_formats(options->outputs, error))
        return false;
    if (invocation->context.ranks.size > 1 && (options->checkpoint || options->skip_existing))
        return FAIL(error, STATUS_OPTIONS,
                    "--checkpoint and --skip-existing do not work across ranks; use --shard");
    if (!outputs_claim(invocation, options->pool ? OUTPUTS_POOLED : OUTPUTS_EACH, error))
        return false;
    return is_batch(options) ? batch_run(invocation, run_item, NULL, error)
                             : batch_run_single(invocation, run_item, error);
}
