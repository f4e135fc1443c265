// `hsicov merge`: joins .hcs files.
#include "app/commands.h"
#include "app/outputs.h"
#include "engine/covariance.h"
#include "io/result_files.h"

static bool attempt(void *user, Error *error)
{
    Invocation *invocation = user;
    const Options *options = &invocation->options;
    Arena arena = {0};
    Outputs outputs;
    bool ok = outputs_of(options, outputs_naming_input(options), &outputs, &arena, error);
    ResultFiles files = result_files(outputs.paths);
    files.writing = options->writing;
    ok = ok && result_files_open(&files, &invocation->printer, error);
    ok = ok && covariance_of_stored(&invocation->context, options->inputs, &files.sink, error);
    ok = ok && result_files_publish(&files, error);
    if (ok)
        summarise_result(&invocation->context, LEVEL_NOTICE);
    result_files_close(&files);
    arena_free(&arena);
    return ok;
}

bool run_merge(Invocation *invocation, Error *error)
{
    if (!result_files_check_formats(invocation->options.outputs, error) ||
        !outputs_claim(invocation, OUTPUTS_POOLED, error))
        return false;
    return context_attempt(&invocation->context, attempt, invocation, error);
}
