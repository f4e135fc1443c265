// What is behind the library's handle.
#pragma once

#include "base/visit.h"
#include "config/options.h"
#include "core/card_array.h"
#include "engine/context.h"
#include "io/attributes/list.h"

#include <hsicov.h>

struct hsicov {
    Command command; // whose options it takes
    Options options;
    Context context;
    Error error;
    Visit visit, *outer_visit;     // of a call that may read files, and the thread's before it
    hsicov_term terms[MOST_TERMS]; // of the last message that the client was given
    size_t term_count;

    int (*progress)(void *user, double fraction);
    void (*message)(void *user, int level, const char *text);
    hsicov_lender lend;
    hsicov_array kept_out;
    bool on_gpu;             // the pixels from memory
    CardArray gpu;           // its card and stream
    int64_t further_targets; // in a training, after its first
    ClassNames class_names;
    bool without_details;
    void *progress_user, *message_user;

    // All calls to hsicov_add count as one cube, in which a later call may still bring a dead band to life.
    // So those pixels are joined with the files' only when a result is wanted.
    Sums files, memory;
    Sums joined; // of both, if there are both and it is up to date
    Arena arena;
    Paths read; // the files that hsicov_save must not overwrite

    Attributes attributes; // of the pixels from memory
    Arena attribute_arena;
};

// Starts a call. A NULL handle or argument fails it.
static inline bool handle_enter(hsicov *handle, bool arguments_given)
{
    if (!handle)
        return false;
    handle->error = (Error){0};
    return arguments_given || FAIL(&handle->error, STATUS_OPTIONS, "an argument is NULL");
}

// The same for a call that may read files, which must end in handle_finish.
static inline bool handle_enter_to_read(hsicov *handle, bool arguments_given)
{
    if (!handle_enter(handle, arguments_given))
        return false;
    handle->visit.cancelled = false;
    handle->outer_visit = visit_enter(&handle->visit);
    return true;
}

// Passes on whether a step that reads or writes files has succeeded.
static inline bool handle_blame_file(hsicov *handle, bool succeeded)
{
    handle->error.of_file |= !succeeded;
    return succeeded;
}

// What a call returns. This also makes its message ready for the client.
int handle_finish(hsicov *handle);

// Returns the sums of all the handle's pixels, or NULL on an error.
const Sums *handle_sums(hsicov *handle, Error *error);
// The same, where there must be pixels, and this group among them.
const Sums *handle_sums_with_group(hsicov *handle, int64_t group, Error *error);
// Fails if a shard is missing, unless the handle's option `partial` is set.
bool handle_check_complete(const hsicov *handle, const Sums *sums, Error *error);
