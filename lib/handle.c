// The library's handle and its options.
#include "lib/handle.h"

#include "core/coverage.h"
#include "core/join.h"
#include "engine/pass/kept.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(HSICOV_ERROR_DATA == (int)STATUS_FILE && HSICOV_ERROR_OPTIONS == (int)STATUS_OPTIONS &&
                   HSICOV_ERROR_GPU == (int)STATUS_GPU && HSICOV_ERROR_CANCELLED == (int)STATUS_CANCELLED &&
                   HSICOV_ERROR_MEMORY == (int)STATUS_MEMORY && HSICOV_WARNING == (int)LEVEL_WARNING &&
                   HSICOV_DETAIL == (int)LEVEL_DETAIL && HSICOV_BIP == (int)INTERLEAVE_BIP &&
                   HSICOV_BY_COLUMNS == (int)GROUPING_COLUMNS && HSICOV_TERM_PHRASE == (int)TERM_PHRASE,
               "the public numbers are passed on as they are");

const char *hsicov_version(void)
{
    return HSICOV_VERSION;
}

const char *hsicov_strerror(int error)
{
    static const char *const texts[] = {"no error",
                                        "an input or output failed",
                                        "an option or argument is wrong",
                                        "the GPU is missing or failed",
                                        "cancelled",
                                        "out of memory"};
    return error >= 0 && error < (int)COUNT_OF(texts) ? texts[error] : "unknown error";
}

static void keep_terms(hsicov *handle, char *text)
{
    const Terms terms = terms_extract(text);
    handle->term_count = terms.count;
    for (size_t i = 0; i < terms.count; i++)
        handle->terms[i] = (hsicov_term){(enum hsicov_term_kind)terms.items[i].kind, terms.items[i].start,
                                         terms.items[i].end};
}

void hsicov_cancel(hsicov *handle)
{
    if (handle)
        handle->visit.cancelled = true;
}

int handle_finish(hsicov *handle)
{
    if (!handle)
        return HSICOV_ERROR_OPTIONS;
    if (visit_current() == &handle->visit) {
        visit_conclude(&handle->error);
        visit_enter(handle->outer_visit);
        visit_clear(&handle->visit);
    }
    // After a failure, the card may still have work queued on the caller's arrays, which closing waits for.
    if (handle->error.status && handle->context.devices.on_card)
        devices_close_backend(&handle->context.devices);
    devices_keep(&handle->context.devices);
    keep_terms(handle, handle->error.text);
    return (int)handle->error.status;
}

const hsicov_term *hsicov_terms(const hsicov *handle, size_t *count)
{
    if (count)
        *count = handle ? handle->term_count : 0;
    return handle ? handle->terms : NULL;
}

static void pass_on_message(void *user, Level level, const char *text)
{
    hsicov *handle = user;
    if (!handle->message)
        return;
    char plain[2 * MESSAGE_BYTES];
    snprintf(plain, sizeof plain, "%s", text);
    keep_terms(handle, plain);
    handle->message(handle->message_user, (int)level, plain);
}

static bool pass_on_progress(void *user, double fraction)
{
    hsicov *handle = user;
    const bool stops = handle->progress && handle->progress(handle->progress_user, fraction) != 0;
    if (stops)
        hsicov_cancel(handle);
    return !stops && !(visit_current() == &handle->visit && handle->visit.cancelled);
}

static bool record_settings(void *user, RunRecord *record, Arena *arena, Error *error)
{
    const hsicov *handle = user;
    return options_record(&handle->options, handle->command, record, arena, error);
}

static void open_context(hsicov *handle)
{
    const Client client = {.say = pass_on_message,
                           .progress = pass_on_progress,
                           .record_settings = record_settings,
                           .user = handle,
                           .without_details = handle->without_details};
    context_open(&handle->context, &handle->options.settings, client, (Ranks){0});
}

hsicov *hsicov_new(void)
{
    hsicov *handle = calloc(1, sizeof *handle);
    if (!handle)
        return NULL;
    options_init(&handle->options);
    open_context(handle);
    return handle;
}

hsicov *hsicov_new_for(enum hsicov_task task)
{
    static const Command commands[] = {[HSICOV_PCA] = COMMAND_PCA,
                                       [HSICOV_MNF] = COMMAND_MNF,
                                       [HSICOV_DETECT] = COMMAND_DETECT,
                                       [HSICOV_PLUME] = COMMAND_PLUME,
                                       [HSICOV_CLASSIFY] = COMMAND_CLASSIFY};
    hsicov *handle = task >= HSICOV_PCA && task <= HSICOV_CLASSIFY ? hsicov_new() : NULL;
    if (handle)
        handle->command = commands[task];
    return handle;
}

void hsicov_free(hsicov *handle)
{
    if (!handle)
        return;
    context_close(&handle->context);
    sums_free(&handle->files);
    sums_free(&handle->memory);
    sums_free(&handle->joined);
    arena_free(&handle->arena);
    arena_free(&handle->attribute_arena);
    options_free(&handle->options);
    free(handle);
}

const char *hsicov_message(const hsicov *handle)
{
    return handle ? handle->error.text : "the handle is NULL";
}

enum hsicov_reason hsicov_last_reason(const hsicov *handle)
{
    if (!handle || handle->error.status != STATUS_FILE)
        return HSICOV_REASON_NONE;
    return handle->error.of_file ? HSICOV_REASON_FILE : HSICOV_REASON_PIXELS;
}

int hsicov_set(hsicov *handle, const char *name, const char *value)
{
    if (!handle_enter(handle, name))
        return handle_finish(handle);
    const bool changed =
        value ? options_set_for_library(&handle->options, handle->command, name, value, &handle->error)
              : options_unset(&handle->options, name, &handle->error);
    if (changed) {
        context_close(&handle->context);
        open_context(handle);
    }
    return handle_finish(handle);
}

void hsicov_on_progress(hsicov *handle, int (*progress)(void *user, double fraction), void *user)
{
    if (!handle)
        return;
    handle->progress = progress;
    handle->progress_user = user;
}

void hsicov_on_message(hsicov *handle, void (*message)(void *user, int level, const char *text), void *user)
{
    if (!handle)
        return;
    handle->message = message;
    handle->message_user = user;
}

void hsicov_omit_details(hsicov *handle)
{
    if (handle)
        handle->without_details = handle->context.log.without_details =
            handle->context.devices.log.without_details = true;
}

void hsicov_keep_out(hsicov *handle, const hsicov_array *pixels)
{
    if (handle)
        handle->kept_out = pixels ? *pixels : (hsicov_array){0};
}

void hsicov_on_window(hsicov *handle, hsicov_lender lend)
{
    if (handle)
        handle->lend = lend;
}

const Sums *handle_sums(hsicov *handle, Error *error)
{
    if (!handle->memory.moments || !handle->files.moments)
        return handle->memory.moments ? &handle->memory : &handle->files;
    if (handle->joined.moments)
        return &handle->joined;
    if (join_sums(&handle->joined, &handle->files, error) &&
        join_sums(&handle->joined, &handle->memory, error))
        return &handle->joined;
    sums_free(&handle->joined);
    return NULL;
}

const Sums *handle_sums_with_group(hsicov *handle, int64_t group, Error *error)
{
    const Sums *sums = handle_sums(handle, error);
    if (!sums)
        return NULL;
    if (!sums->moments)
        error_set(error, STATUS_FILE, "the handle has no pixels yet");
    else if (group < 0 || group >= sums->header.groups)
        error_set(error, STATUS_OPTIONS, "there is no group %" PRId64 "; they count from 0 to %" PRId64,
                  group, sums->header.groups - 1);
    return error->status ? NULL : sums;
}

bool handle_check_complete(const hsicov *handle, const Sums *sums, Error *error)
{
    if (handle->options.settings.partial || coverage_check_complete(sums, error))
        return true;
    const size_t used = strlen(error->text);
    snprintf(error->text + used, sizeof error->text - used, "; add it, or ⟪set partial⟫");
    return false;
}

void hsicov_on_gpu(hsicov *handle, int card, void *stream)
{
    if (!handle)
        return;
    handle->on_gpu = card >= 0;
    handle->gpu = (CardArray){.card = card, .stream = stream};
}

void hsicov_free_gpu_memory(void)
{
    kept_trim(0);
}
