#include "app/program.h"

#include "app/commands.h"
#include "app/rows.h"
#include "app/signals.h"
#include "app/usage.h"
#include "base/visit.h"

#include <string.h>

// After a signal, a run has this long to stop by itself.
enum { GRACE_MS = 900, SAVING_GRACE_MS = 60000 };

static bool print_text(const Options *options, Command command, Error *error)
{
    if (options->help)
        options_write_help(command, options->help_all, stdout);
    else if (options->version)
        puts("hsicov " HSICOV_VERSION);
    else if (!options_write_config(options, stdout, error))
        return false;
    return console_flush(error);
}

static CommandRunner *const commands[] = {[COMMAND_COVARIANCE] = run_covariance,
                                          [COMMAND_INFO] = run_info,
                                          [COMMAND_DEVICES] = run_devices,
                                          [COMMAND_MERGE] = run_merge,
                                          [COMMAND_PCA] = run_transform,
                                          [COMMAND_MNF] = run_transform,
                                          [COMMAND_DETECT] = run_transform,
                                          [COMMAND_CLASSIFY] = run_transform,
                                          [COMMAND_PLUME] = run_plume};

static bool run(Invocation *invocation, Ranks ranks, Error *error)
{
    Options *options = &invocation->options;
    const Command command = invocation->command;
    // A table may supply what the options lack.
    if (!options->help && !options->version &&
        !(options->list ? options_check_use : options_check)(options, command, error))
        return false;
    if (options->help || options->version || options->print_config)
        return ranks.rank || print_text(options, command, error);
    if (ranks.size && command != COMMAND_COVARIANCE)
        return FAIL(error, STATUS_OPTIONS,
                    "hsicov-mpi only computes covariances; use hsicov for this command");
    // Only one rank is given the standard input.
    if (ranks.size > 1 && options->list && strcmp(options->list, "-") == 0)
        return FAIL(error, STATUS_OPTIONS, "--list: ranks cannot share the standard input; name a file");
    JobTable table;
    if (!options_read_list(options, command, &table, error))
        return false;
    if (!table.row_count && (!options_check(options, command, error) || !usage_check(invocation, error)))
        return false;
    signals_install(options->checkpoint ? SAVING_GRACE_MS : GRACE_MS);
    const bool ok = table.row_count ? rows_run(invocation, &table, commands[command], error)
                                    : commands[command](invocation, error);
    return visit_conclude(error) && ok;
}

int program_run(int argc, char **argv, Ranks ranks)
{
    // It is never freed, as giving a GPU's memory back piece by piece takes longer than ending the process.
    // Being static, it is not reported as a leak.
    static Invocation invocation;
    Error error = {0};
    options_init(&invocation.options);
    const bool parsed = options_parse(&invocation.options, &invocation.command, argc - 1,
                                      (const char *const *)argv + 1, &error);
    invocation_start(&invocation, ranks);
    const bool ok = parsed && run(&invocation, ranks, &error);
    if (!ok && error.status != STATUS_CANCELLED)
        console_say(&invocation.console, LEVEL_ERROR, error.text);
    console_clear(&invocation.console);
    signals_obey();
    return error.status <= STATUS_GPU ? (int)error.status : STATUS_FILE;
}
