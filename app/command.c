#include "app/command.h"

#include "app/console.h"
#include "app/signals.h"

// How long a run may take to stop by itself.
enum { GRACE_MS = 900, SAVING_GRACE_MS = 60000 };

static bool print_text(const Options *options, Command command, Error *error)
{
    if (options->help)
        options_write_help(command, stdout);
    else if (options->version)
        puts("hsicov " HSICOV_VERSION);
    else if (!options_write_config(options, stdout, error))
        return false;
    return fflush(stdout) == 0 || FAIL(error, STATUS_FILE, "cannot write to standard output");
}

static bool run(Job *job, Options *options, Command command, Error *error)
{
    if (!options->help && !options->version && !options_check(options, command, error))
        return false;
    if (options->help || options->version || options->print_config)
        return job->team.rank || print_text(options, command, error);
    if (job->team.size && command != COMMAND_COVARIANCE)
        return FAIL(error, STATUS_OPTIONS, "hsicov-mpi does the main job only; use hsicov for this command");
    // Only one rank is given the standard input.
    if (job->team.size > 1 && options->list && options->list[0] == '-' && !options->list[1])
        return FAIL(error, STATUS_OPTIONS, "--list: ranks cannot share the standard input; name a file");
    if (!options_read_list(options, error))
        return false;
    signals_install(options->checkpoint ? SAVING_GRACE_MS : GRACE_MS);
    job_start(job);
    return job_run(job, command, error);
}

int command_run(int argc, char **argv, Team team)
{
    // Static, so that what the job holds stays reachable. Giving a GPU's memory back piece by piece would
    // take longer than the end of the process does.
    static Options options;
    static Job job;
    static Console console;
    Command command = COMMAND_COVARIANCE;
    Error error = {0};
    options_init(&options);
    const bool parsed = options_parse(&options, &command, argc - 1, (const char *const *)argv + 1, &error);
    job = (Job){.options = &options, .team = team};
    console_attach(&console, &job);
    if (!(parsed && run(&job, &options, command, &error)) && error.status != STATUS_CANCELLED)
        console_say(&console, LEVEL_ERROR, error.text);
    console_clear(&console);
    signals_obey();
    return error.status <= STATUS_GPU ? (int)error.status : STATUS_FILE;
}
