#include "app/rows.h"

#include "app/outputs.h"
#include "app/tally.h"
#include "app/usage.h"
#include "base/visit.h"

#include <string.h>

typedef struct {
    const char *origin;
    Error *refusal; // of its outputs, or NULL
} Row;

// The invocation's options are those of one row at a time.
typedef struct {
    Invocation *invocation;
    const JobTable *table;
    Options common;
    Row *rows;
    ReadFiles read;
    Tally tally;
    Arena arena;
} Rows;

static bool enter_row(Rows *rows, int64_t index, Error *error)
{
    Invocation *invocation = rows->invocation;
    return job_options(rows->table, index, &rows->common, invocation->command, &invocation->options, error);
}

static void leave_row(Rows *rows)
{
    options_free(&rows->invocation->options);
    rows->invocation->options = rows->common;
}

static bool check_run(const Invocation *invocation, const JobTable *table, Error *error)
{
    const Options *options = &invocation->options;
    const Command command = invocation->command;
    if (options->inputs.count)
        return FAIL(error, STATUS_OPTIONS, "%s: cannot be run beside a table; give it a row of %s",
                    options->inputs.items[0], table->name);
    if (options->pool || command == COMMAND_MERGE)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: one result over all the cubes takes only the column input; write an .hcs file for "
                    "each row, and merge those",
                    table->name);
    if (options->checkpoint)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: a table takes no --checkpoint; resume it with --skip-existing", table->name);
    // The outputs on the command line are written for every row.
    Options all = *options;
    all.inputs.count = table->row_count;
    return command == COMMAND_INFO || outputs_check_patterns(&all, OUTPUTS_EACH, error);
}

// The files of bad rows, and of other shards' rows, must not be overwritten either.
static bool gather_inputs(Rows *rows, Error *error)
{
    bool ok = true;
    for (int64_t i = 0; ok && i < rows->table->row_count; i++) {
        enter_row(rows, i, &(Error){0});
        ok = outputs_gather_row_inputs(rows->invocation, error);
        leave_row(rows);
    }
    rows->read.complete = true;
    return ok;
}

// Every shard claims the outputs of all the rows, so that the shards agree on which row may write a file.
static bool claim_outputs(Rows *rows, Error *error)
{
    for (int64_t i = 0; !error->status && i < rows->table->row_count; i++) {
        Error refusal = {0};
        if (enter_row(rows, i, &(Error){0}) &&
            !outputs_claim_row(rows->invocation, rows->rows[i].origin, &refusal))
            rows->rows[i].refusal = arena_copy(&rows->arena, &refusal, 1, sizeof refusal, error);
        leave_row(rows);
    }
    return !error->status;
}

static bool settle(Rows *rows, Error *error)
{
    rows->rows = arena_alloc(&rows->arena, rows->table->row_count, sizeof *rows->rows, error);
    for (int64_t i = 0; !error->status && i < rows->table->row_count; i++)
        rows->rows[i].origin = job_origin(rows->table, i, &rows->arena, error);
    if (error->status)
        return false;
    return rows->invocation->command == COMMAND_INFO ||
           (gather_inputs(rows, error) && claim_outputs(rows, error));
}

static bool attempt_row(Rows *rows, int64_t index, CommandRunner *run, Error *failure)
{
    Invocation *invocation = rows->invocation;
    const Error *refusal = rows->rows[index].refusal;
    if (!enter_row(rows, index, failure))
        return false;
    if (refusal)
        return FAIL(failure, refusal->status, "%s", refusal->text);
    // A read that fails, like a warning, concerns this row alone.
    const WarningMark mark = invocation->context.provenance.mark;
    Visit visit = {.whole = visit_current()}, *before = visit_enter(&visit);
    const bool ran = usage_check(invocation, failure) && run(invocation, failure);
    const bool ok = visit_conclude(failure) && ran;
    visit_enter(before);
    visit_clear(&visit);
    invocation->context.provenance.mark = mark;
    return ok;
}

// Returns false where the whole table must end.
static bool note_failure(Rows *rows, const char *origin, Error *failure, Error *error)
{
    const Invocation *invocation = rows->invocation;
    const Paths inputs = invocation->options.inputs;
    // A message about one of the row's cells starts with its line already.
    if (strncmp(failure->text, origin, strlen(origin)) != 0)
        error_prefix(failure, "%s", origin);
    if (!tally_failure(&rows->tally, invocation, inputs.count ? inputs.items[0] : "", failure, error))
        return false;
    log_say(&invocation->context.log, LEVEL_ERROR, "%s", failure->text);
    return true;
}

// A shard is every Nth row.
static bool run_shard(Rows *rows, CommandRunner *run, Error *error)
{
    Invocation *invocation = rows->invocation;
    const Shard shard = rows->common.settings.shard;
    const int64_t first = max64(shard.index - 1, 0), step = max64(shard.count, 1);
    const int64_t count = divide_up(rows->table->row_count - first, step);
    bool ok = true;
    for (int64_t number = 0; ok && number < count; number++) {
        const int64_t index = first + number * step;
        RunningRow row = {.span = span_part(WHOLE_PROGRESS, (double)number, 1, (double)count)};
        invocation->row = &row;
        invocation->context.cubes_ahead = count - number - 1;
        Error failure = {0};
        if (attempt_row(rows, index, run, &failure))
            tally_success(&rows->tally, &invocation->context, row.skipped);
        else
            ok = note_failure(rows, rows->rows[index].origin, &failure, error);
        leave_row(rows);
        invocation->row = NULL;
    }
    return ok;
}

bool rows_run(Invocation *invocation, const JobTable *table, CommandRunner *run, Error *error)
{
    if (!check_run(invocation, table, error))
        return false;
    Rows rows = {invocation, table, invocation->options, .tally = tally_start(&invocation->options.settings)};
    invocation->overwrite.read = &rows.read;
    const bool ok = settle(&rows, error) && run_shard(&rows, run, error) &&
                    (invocation->context.ranks.rank || tally_conclude(&rows.tally, invocation, error));
    overwrite_close(&invocation->overwrite);
    read_files_close(&rows.read);
    arena_free(&rows.arena);
    return ok;
}
