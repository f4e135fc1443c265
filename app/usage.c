#include "app/usage.h"

#include "app/outputs.h"

#include <string.h>

static bool sums_noise(const Settings *settings, Command command)
{
    return command == COMMAND_MNF && !settings->noise_stats && settings->noise != NOISE_REGRESSION;
}

static bool check_inputs(const Options *options, Command command, Error *error)
{
    const Settings *settings = &options->settings;
    if (command == COMMAND_CLASSIFY && !settings->classes && !settings->stats)
        return FAIL(error, STATUS_OPTIONS,
                    "no training; give --classes FILE, or --stats with saved sums of classes");
    if (options->inputs.count)
        return true;
    if (!settings->stats || command == COMMAND_INFO)
        return FAIL(error, STATUS_OPTIONS, "no input; name a file, or see --help");
    if (outputs_have_scores(options))
        return FAIL(error, STATUS_OPTIONS, "no input; name the cube that is to be scored");
    if (sums_noise(settings, command))
        return FAIL(
            error, STATUS_OPTIONS,
            "no input; name a cube to take the noise from, or give --noise-stats or --noise regression");
    return true;
}

static bool check_outputs(const Invocation *invocation, Error *error)
{
    const Options *options = &invocation->options;
    const bool writes_matrix =
        invocation->command == COMMAND_COVARIANCE || invocation->command == COMMAND_MERGE;
    if (!options->outputs.count && !options->preview)
        return FAIL(error, STATUS_OPTIONS, "no output; give -o FILE, such as -o %s",
                    writes_matrix ? "cov.bin" : "out.img");
    if (writes_matrix && options->settings.noise == NOISE_REGRESSION &&
        outputs_have_format(options, FORMAT_SUMS))
        return FAIL(error, STATUS_OPTIONS,
                    "an .hcs file cannot hold noise by regression; save the sums without it, and give mnf "
                    "--stats FILE --noise regression");
    for (int64_t i = 0; !invocation->context.ranks.rank && i < options->outputs.count; i++)
        if (strcmp(options->outputs.items[i], "-") == 0 && !console_can_print())
            return FAIL(error, STATUS_FILE, "standard output: is closed, so -o - has nowhere to go");
    return true;
}

// --denoise and --window change only the scores.
static bool check_scores_are_written(const Options *options, Error *error)
{
    const bool pooled = options->pool && options->inputs.count > 1;
    const bool report_shows_scores =
        outputs_have_format(options, FORMAT_HTML) && options->inputs.count && !pooled;
    const bool idle_window = options->settings.window.outer && !report_shows_scores;
    if (outputs_have_scores(options) || (!options->settings.denoise && !idle_window))
        return true;
    return FAIL(error, STATUS_OPTIONS, "--%s is of no use, as no raster is written; add -o FILE.img",
                idle_window ? "window" : "denoise");
}

// Returns the name of a flag that was given to choose pixels, or NULL.
static const char *pixel_flag(const Settings *settings)
{
    if (settings->lines.last)
        return "lines";
    if (settings->samples.last)
        return "samples";
    if (settings->mask)
        return "mask";
    if (settings->exclude.count)
        return "exclude";
    if (settings->valid_min.given || settings->valid_max.given)
        return settings->valid_min.given ? "valid-min" : "valid-max";
    if (settings->nodata_bands != NODATA_BANDS_FROM_HEADER)
        return "nodata-bands";
    return settings->nodata.kind != NODATA_FROM_HEADER ? "nodata" : NULL;
}

// Saved sums are used whole, so a choice of pixels has no effect unless a cube is read.
static bool check_saved_sums(const Options *options, Command command, Error *error)
{
    const Settings *settings = &options->settings;
    if (!settings->stats || sums_noise(settings, command))
        return true;
    if (settings->stats_exclude.count)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: --stats-exclude cannot change saved sums; give it as --exclude when they are summed",
                    settings->stats);
    if (outputs_have_scores(options) || !pixel_flag(settings))
        return true;
    return FAIL(error, STATUS_OPTIONS,
                "%s: --%s cannot change saved sums, and no raster is written; give it when they are summed",
                settings->stats, pixel_flag(settings));
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void warn_if_given(const Invocation *invocation, const char *const *names, const char *why)
{
    for (; *names && !invocation->context.ranks.rank; names++)
        if (options_given(&invocation->options, *names))
            log_say(&invocation->context.log, LEVEL_WARNING, "--%s has no effect %s", *names, why);
}

static bool are_all_sums(Paths paths)
{
    for (int64_t i = 0; i < paths.count; i++)
        if (format_of(paths.items[i]) != FORMAT_SUMS)
            return false;
    return true;
}

// An option has no effect if the run stops before the step that uses it: at the sums, or at a detector's
// statistics.
static void warn_of_unwritten_results(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    const bool draws = outputs_have_scores(options) || outputs_have_format(options, FORMAT_HTML);
    if (invocation->command == COMMAND_DETECT && !draws)
        warn_if_given(invocation, NAMES("components", "method"), "without scores; add -o FILE.img");
    if (!are_all_sums(options->outputs) || options->preview)
        return;
    const char *why = "on the sums in an .hcs file; give it when they are used";
    if (invocation->command != COMMAND_DETECT)
        warn_if_given(invocation, NAMES("matrix", "components", "variance", "snr"), why);
    if (invocation->command == COMMAND_MNF)
        warn_if_given(invocation, NAMES("noise", "noise-stats"), why);
    if (options->settings.trim == 0) // --trim uses them, as it ranks pixels by their covariance.
        warn_if_given(invocation, NAMES("ddof", "shrinkage"), why);
}

static void warn_of_idle_options(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    const bool reads_no_cube = invocation->command == COMMAND_MERGE || !options->inputs.count;
    if (reads_no_cube)
        warn_if_given(invocation, NAMES("variable", "band-axis", "reader"), "without a cube");
    if (reads_no_cube && device_must_be_gpu(&options->settings.device))
        warn_if_given(invocation, NAMES("device"), "without a cube, as saved sums are worked on by the CPU");
    if (invocation->command != COMMAND_MERGE && !options->settings.stats && !options->settings.noise_stats)
        warn_if_given(invocation, NAMES("partial"), "without saved sums");
    if (!options->checkpoint)
        warn_if_given(invocation, NAMES("checkpoint-seconds"), "without --checkpoint FILE");
}

static void warn_of_choices_in_sums(const Invocation *invocation)
{
    if (invocation->options.inputs.count && are_all_sums(invocation->options.inputs))
        warn_if_given(invocation,
                      NAMES("bands", "wavelengths", "lines", "samples", "mask", "exclude", "nodata",
                            "classes", "columns", "noise", "trim", "scaled"),
                      "here, as saved sums are described as they are");
}

bool usage_check(const Invocation *invocation, Error *error)
{
    const Options *options = &invocation->options;
    const Command command = invocation->command;
    if (command == COMMAND_DEVICES)
        return true;
    if (command == COMMAND_INFO) {
        warn_of_choices_in_sums(invocation);
        return check_inputs(options, command, error);
    }
    if (!check_inputs(options, command, error) || !check_outputs(invocation, error))
        return false;
    if (!check_scores_are_written(options, error) || !check_saved_sums(options, command, error))
        return false;
    warn_of_unwritten_results(invocation);
    warn_of_idle_options(invocation);
    return true;
}
