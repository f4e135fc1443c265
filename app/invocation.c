#include "app/invocation.h"

#include "app/signals.h"

#include <inttypes.h>

static void say(void *user, Level level, const char *text)
{
    Invocation *invocation = user;
    console_say(&invocation->console, level, text);
}

static bool progress(void *user, double fraction)
{
    Invocation *invocation = user;
    console_show_progress(&invocation->console, fraction);
    return !signals_caught();
}

static bool check_file(void *user, const char *path, Error *error)
{
    const Invocation *invocation = user;
    return overwrite_check_file(&invocation->overwrite, path, error);
}

static bool record_settings(void *user, RunRecord *record, Arena *arena, Error *error)
{
    const Invocation *invocation = user;
    return options_record(&invocation->options, invocation->command, record, arena, error);
}

void invocation_start(Invocation *invocation, Ranks ranks)
{
    const Options *options = &invocation->options;
    Level level = options->verbose ? LEVEL_DETAIL : LEVEL_NOTICE;
    if (options->quiet)
        level = LEVEL_ERROR;
    invocation->console = console_of(level, !options->quiet && ranks.rank == 0);
    invocation->printer = (Printer){console_print, &invocation->console};
    context_open(&invocation->context, &options->settings,
                 (Client){say, progress, check_file, record_settings, .user = invocation}, ranks);
}

void summarise(const Log *log, Level level, const Facts *facts, const char *what)
{
    char trimmed[40] = "";
    if (facts->trimmed)
        snprintf(trimmed, sizeof trimmed, ", %" PRId64 " trimmed", facts->trimmed);
    log_say(log, level, "%" PRId64 " pixels used%s, %" PRId64 " skipped, %s, %s, %.2f s, %.2f GB/s",
            facts->count, trimmed, facts->rejected, what, facts->device, facts->total_seconds,
            (double)facts->bytes / 1e9 / facts->total_seconds);
}

void summarise_result(const Context *context, Level level)
{
    const Facts *facts = &context->facts;
    char what[80];
    const int used = snprintf(what, sizeof what, "%" PRId64 " bands", facts->bands);
    if (facts->groups)
        snprintf(what + used, sizeof what - (size_t)used, ", %" PRId64 " groups", facts->groups);
    log_say(&context->log, LEVEL_DETAIL, "setup %.3f s, stream %.3f s, the rest %.3f s", facts->setup_seconds,
            facts->stream_seconds, facts->total_seconds - facts->setup_seconds - facts->stream_seconds);
    summarise(&context->log, level, facts, what);
}
