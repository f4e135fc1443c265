#include "engine/context.h"

#include "base/clock.h"

static void keep_and_say(void *user, Level level, const char *text)
{
    Context *context = user;
    if (level == LEVEL_WARNING)
        provenance_add_warning(&context->provenance, text);
    if (context->client.say)
        context->client.say(context->client.user, level, text);
}

void context_open(Context *context, const Settings *settings, Client client, Ranks ranks)
{
    context->settings = settings;
    context->client = client;
    context->log = (Log){keep_and_say, context, client.without_details, &context->provenance};
    context->provenance.record_settings = client.record_settings;
    context->provenance.user = client.user;
    context->ranks = ranks;
    context->devices = devices_of(settings, context->log, ranks);
}

void context_close(Context *context)
{
    devices_close(&context->devices);
}

bool context_attempt(Context *context, bool (*attempt)(void *user, Error *error), void *user, Error *error)
{
    context->started = clock_seconds();
    context->facts = (Facts){.device = "cpu"};
    if (attempt(user, error))
        return true;
    if (error->status != STATUS_GPU)
        return false;
    devices_lose_gpu(&context->devices);
    if (context->settings->device.kind != DEVICE_AUTO || context->devices.on_card)
        return false;
    log_say(&context->log, LEVEL_WARNING, "%s; starting over on the CPU", error->text);
    *error = (Error){0};
    context->facts = (Facts){.device = "cpu"};
    return attempt(user, error);
}

bool context_admit(const Context *context, const Source *source, FileWatch *watch, Arena *arena, Error *error)
{
    const Client *client = &context->client;
    for (int64_t i = 0; i < source->cube.file_count; i++) {
        const char *path = source->cube.files[i];
        if (client->check_file && !client->check_file(client->user, path, error))
            return false;
        if (!watch_add(watch, path, arena, error))
            return false;
    }
    return true;
}

void context_count(Context *context, const SumsHeader *header, int64_t count, int64_t rejected)
{
    Facts *facts = &context->facts;
    facts->provenance = &context->provenance;
    facts->count = count;
    facts->rejected = rejected;
    facts->bands = header->bands;
    facts->groups = header->grouping == GROUPING_NONE ? 0 : header->groups;
    facts->total_seconds = clock_seconds() - context->started;
}

bool context_go_on(const Context *context, double fraction, Error *error)
{
    const Client *client = &context->client;
    if (client->progress && !client->progress(client->user, fraction))
        return FAIL(error, STATUS_CANCELLED, "stopped before the end");
    return true;
}
