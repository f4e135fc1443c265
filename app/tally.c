#include "app/tally.h"

#include "app/outputs.h"
#include "base/clock.h"
#include "base/system.h"

#include <inttypes.h>

bool print_failure_line(const Invocation *invocation, const char *path, const Error *failure, Error *error)
{
    return failure->status == STATUS_CANCELLED || !outputs_print(&invocation->options) ||
           output_print_failure(&invocation->printer, path, failure, error);
}

Tally tally_start(const Settings *settings)
{
    // Each cube allocates the same matrices again. A budget that was given has no room to keep them.
    if (!settings->memory)
        system_keep_freed_memory();
    return (Tally){.started = clock_seconds()};
}

void tally_success(Tally *tally, const Context *context, bool skipped)
{
    if (skipped) {
        tally->skipped++;
        return;
    }
    tally->done++;
    tally->totals.count += context->facts.count;
    tally->totals.rejected += context->facts.rejected;
    tally->totals.trimmed += context->facts.trimmed;
    tally->totals.bytes += context->facts.bytes;
}

bool tally_failure(Tally *tally, const Invocation *invocation, const char *path, const Error *failure,
                   Error *error)
{
    tally->failed++;
    tally->unsuited += failure->status == STATUS_OPTIONS;
    if (!print_failure_line(invocation, path, failure, error))
        return false;
    if (failure->status == STATUS_CANCELLED || failure->status == STATUS_GPU ||
        invocation->context.ranks.size > 1)
        return FAIL(error, failure->status, "%s", failure->text);
    return true;
}

bool tally_conclude(Tally *tally, const Invocation *invocation, Error *error)
{
    const Context *context = &invocation->context;
    char what[120];
    const int used =
        snprintf(what, sizeof what, "%" PRId64 " cube%s", tally->done, tally->done == 1 ? "" : "s");
    if (tally->skipped)
        snprintf(what + used, sizeof what - (size_t)used, " (%" PRId64 " more were done already)",
                 tally->skipped);
    tally->totals.device =
        context->devices.open.backends[0] ? context->devices.open.backends[0]->name : "cpu";
    tally->totals.total_seconds = clock_seconds() - tally->started;
    if (invocation->command != COMMAND_INFO)
        summarise(&context->log, LEVEL_NOTICE, &tally->totals, what);
    const int64_t count = tally->done + tally->skipped + tally->failed;
    return !tally->failed || FAIL(error, tally->unsuited == count ? STATUS_OPTIONS : STATUS_FILE,
                                  "%" PRId64 " of %" PRId64 " cubes failed", tally->failed, count);
}
