#include "app/batch.h"

#include "app/checkpoint.h"
#include "app/tally.h"
#include "base/redact.h"
#include "base/visit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// An entry is an item together with the opening of its cube, which a batch runs ahead on another thread.
typedef struct {
    Item item;
    Arena arena;
    Visit visit;
    pthread_t opener;
    Error error; // of the opening
    bool opening;
    bool may_skip; // if its outputs exist
    bool skipped;
    bool resuming; // a batch's checkpoint was in this cube
} BatchEntry;

typedef struct {
    Invocation *invocation;
    ItemRunner *run;
    Transform *pooled;
    int64_t first, step, count; // this shard's inputs
    int64_t resumed;            // the input that the checkpoint was in, or -1
    Tally tally;
    bool out_of_reach; // the cube that the checkpoint was in could not be opened
} Batch;

static void open_item(BatchEntry *entry)
{
    Item *item = &entry->item;
    if (!outputs_of(&item->invocation->options, item->path, &item->outputs, &entry->arena, &entry->error))
        return;
    entry->skipped = entry->may_skip && outputs_exist(item->outputs);
    if (!entry->skipped && item->invocation->options.inputs.count)
        input_open(&item->input, &item->invocation->context, item->path, &entry->error);
}

static void *open_entry(void *argument)
{
    BatchEntry *entry = argument;
    Visit *before = visit_enter(&entry->visit);
    open_item(entry);
    visit_conclude(&entry->error);
    visit_enter(before);
    return NULL;
}

static void await_entry(BatchEntry *entry)
{
    if (entry->opening)
        pthread_join(entry->opener, NULL);
    entry->opening = false;
}

static void close_entry(BatchEntry *entry)
{
    await_entry(entry);
    input_close(&entry->item.input);
    visit_clear(&entry->visit);
    arena_free(&entry->arena);
}

static bool run_entry(BatchEntry *entry, ItemRunner *run, Error *error)
{
    Item *item = &entry->item;
    if (entry->error.status)
        return FAIL(error, entry->error.status, "%s", entry->error.text);
    if (!entry->skipped) {
        Visit *before = visit_enter(&entry->visit);
        // One cube's warnings are not the next one's.
        Provenance *provenance = &item->invocation->context.provenance;
        const WarningMark mark = provenance->mark;
        const bool ran = run(item, error), ok = visit_conclude(error) && ran;
        provenance->mark = mark;
        visit_enter(before);
        return ok;
    }
    log_say(&item->invocation->context.log, item->summary, "%s: skipped, as its outputs exist", item->path);
    return true;
}

// A pool may have outputs for each of its cubes.
static bool others_are_done(const Options *options, Paths others)
{
    bool done = true;
    for (int64_t i = 0; done && i < others.count; i++) {
        Arena arena = {0};
        Outputs outputs;
        done = outputs_of(options, others.items[i], &outputs, &arena, &(Error){0}) && outputs_exist(outputs);
        arena_free(&arena);
    }
    return done;
}

bool batch_run_single(Invocation *invocation, ItemRunner *run, Error *error)
{
    const Options *options = &invocation->options;
    const Paths inputs = options->inputs;
    const Paths others = inputs.count ? (Paths){inputs.items + 1, inputs.count - 1} : (Paths){0};
    RunningRow *row = invocation->row;
    BatchEntry entry = {.item = {.invocation = invocation,
                                 .path = outputs_naming_input(options),
                                 .others = others,
                                 .shard = options->settings.shard,
                                 .checkpointed = options->checkpoint,
                                 .span = row ? row->span : WHOLE_PROGRESS,
                                 .summary = row ? LEVEL_DETAIL : LEVEL_NOTICE},
                        .visit.whole = visit_current(),
                        .may_skip = options->skip_existing && others_are_done(options, others)};
    open_entry(&entry);
    const bool ok = run_entry(&entry, run, error);
    if (ok && !entry.skipped)
        checkpoint_remove(options);
    close_entry(&entry);
    if (row)
        row->skipped = entry.skipped;
    else if (!ok && !options->pool)
        print_failure_line(invocation, entry.item.path, error, error);
    return ok;
}

static void start_entry(const Batch *batch, int64_t number, BatchEntry *entry)
{
    const Options *options = &batch->invocation->options;
    const int64_t index = batch->first + number * batch->step;
    *entry = (BatchEntry){.item = {.invocation = batch->invocation,
                                   .path = options->inputs.items[index],
                                   .checkpointed = options->checkpoint && index >= batch->resumed,
                                   .span = span_part(WHOLE_PROGRESS, (double)number, 1, (double)batch->count),
                                   .summary = LEVEL_DETAIL,
                                   .transform = batch->pooled,
                                   .scores_only = batch->pooled},
                          .visit.whole = visit_current(),
                          .may_skip = options->skip_existing || index < batch->resumed,
                          .resuming = index == batch->resumed};
    entry->opening = pthread_create(&entry->opener, NULL, open_entry, entry) == 0;
    if (!entry->opening)
        open_entry(entry);
}

// Returns false where the whole batch must end.
static bool note_failure(Batch *batch, const BatchEntry *entry, Error *failure, Error *error)
{
    const Context *context = &batch->invocation->context;
    if (!tally_failure(&batch->tally, batch->invocation, entry->item.path, failure, error))
        return false;
    // Going on would overwrite the checkpoint. That is no loss only if the cube itself is at fault.
    if (entry->resuming && (entry->item.checkpoint_refused || failure->status != STATUS_FILE))
        return FAIL(error, failure->status, "%s (the batch stops here, to keep %s)", failure->text,
                    batch->invocation->options.checkpoint);
    const char *path = entry->item.path;
    char *redacted = redact_copy_to_show(&path);
    if (!strstr(failure->text, path))
        error_prefix(failure, "%s", path);
    free(redacted);
    log_say(&context->log, LEVEL_ERROR, "%s", failure->text);
    batch->out_of_reach |= entry->resuming && entry->error.status;
    return true;
}

static bool run_member(Batch *batch, BatchEntry *entry, Error *error)
{
    Error failure = {0};
    if (!run_entry(entry, batch->run, &failure))
        return note_failure(batch, entry, &failure, error);
    tally_success(&batch->tally, &batch->invocation->context, entry->skipped);
    return true;
}

static bool run_members(Batch *batch, Error *error)
{
    BatchEntry entries[2] = {0};
    bool ok = true;
    if (batch->count)
        start_entry(batch, 0, &entries[0]);
    for (int64_t number = 0; ok && number < batch->count; number++) {
        BatchEntry *entry = &entries[number % 2];
        await_entry(entry);
        batch->invocation->context.cubes_ahead = batch->count - number - 1;
        if (number + 1 < batch->count)
            start_entry(batch, number + 1, &entries[1 - number % 2]);
        ok = run_member(batch, entry, error);
        close_entry(entry);
    }
    close_entry(&entries[0]);
    close_entry(&entries[1]);
    return ok;
}

// A shard of a batch is every Nth cube, whole.
bool batch_run(Invocation *invocation, ItemRunner *run, Transform *pooled, Error *error)
{
    const Options *options = &invocation->options;
    const Context *context = &invocation->context;
    const Shard shard = options->settings.shard;
    Batch batch = {invocation,
                   run,
                   pooled,
                   .first = max64(shard.index - 1, 0),
                   .step = max64(shard.count, 1),
                   .tally = tally_start(&options->settings)};
    batch.count = divide_up(options->inputs.count - batch.first, batch.step);
    if (!checkpoint_find_input(options, batch.first, batch.step, &batch.resumed, error) ||
        !run_members(&batch, error))
        return false;
    if (context->ranks.rank)
        return true;
    // If no cube could be read, their disk may only be missing for now.
    if (batch.tally.done || !batch.out_of_reach)
        checkpoint_remove(options);
    return tally_conclude(&batch.tally, invocation, error);
}
