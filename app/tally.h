// Counts what becomes of the cubes of a batch or of a table of jobs, and reports it at the end.
#pragma once

#include "app/invocation.h"

typedef struct {
    int64_t done, skipped, failed;
    int64_t unsuited; // These failed because the options do not suit them.
    Facts totals;
    double started;
} Tally;

// With `-o -`, a cube that fails has a line of JSON too.
bool print_failure_line(const Invocation *invocation, const char *path, const Error *failure, Error *error);

Tally tally_start(const Settings *settings);
void tally_success(Tally *tally, const Context *context, bool skipped);
// Also prints the failure's line of JSON. Returns false where the whole batch must end.
bool tally_failure(Tally *tally, const Invocation *invocation, const char *path, const Error *failure,
                   Error *error);
// Logs the summary. Fails with STATUS_FILE if some cubes failed, or STATUS_OPTIONS if the options suit none.
bool tally_conclude(Tally *tally, const Invocation *invocation, Error *error);
