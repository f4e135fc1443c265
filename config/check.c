// Refuses options that a command has no use for, or that contradict each other.
#include "config/names.h"
#include "core/task.h"

// Names the option as it was given: "run.cfg:3: gpu_memory" or "--gpu-memory".
static bool refuse(const Options *options, const char *name, const char *why, Error *error)
{
    const Option *option = option_named(name);
    const char *origin = option_origin(options, option);
    if (origin)
        return FAIL(error, STATUS_OPTIONS, "%s: %s %s", origin, spell_key(option).text, why);
    return FAIL(error, STATUS_OPTIONS, "⟦--%s⟧ %s", option->name, why);
}

static bool in_force(const Options *options, const Option *option)
{
    if (option->kind == KIND_TOGGLE)
        return *(const Toggle *)option_value(options, option) == TOGGLE_ON;
    return option->kind == KIND_SWITCH ? *(const bool *)option_value(options, option)
                                       : options->given[option_row(option)];
}

bool options_check_use(const Options *options, Command command, Error *error)
{
    // info and devices only report, so they accept a .cfg file that was written for any command.
    const bool any_key = command == COMMAND_INFO || command == COMMAND_DEVICES;
    for (const Option *option = option_table; option->name; option++) {
        if (!in_force(options, option) || option_applies(option, command) ||
            (any_key && option_origin(options, option)))
            continue;
        Command taker = COMMAND_COVARIANCE;
        while (!option_applies(option, taker))
            taker++;
        char why[MESSAGE_BYTES / 4];
        snprintf(why, sizeof why, "is of no use to ⟪%s⟫; leave it out, or use it with ⟪%s⟫",
                 command == COMMAND_COVARIANCE ? "a covariance" : spell_command(command).text,
                 taker == COMMAND_COVARIANCE ? "hsicov CUBE -o OUT" : spell_command(taker).text);
        return refuse(options, option->name, why, error);
    }
    if (options->settings.shrinkage == SHRINKAGE_AUTO && command != COMMAND_PLUME && !any_key)
        return refuse(options, "shrinkage", "auto is for plume only; give a number, such as 1e-6", error);
    return true;
}

static bool check_library_use(Options options, Command command, Error *error)
{
    static const char *const of_files[] = {"stats", "noise-stats", "preview", "shard"};
    if (options.checkpoint)
        return FAIL(error, STATUS_OPTIONS,
                    "the library takes no checkpoint; scan by shards, and save between them");
    options.settings.partial = false; // the library merges too
    if (command == COMMAND_COVARIANCE)
        return options_check_use(&options, command, error);
    for (size_t i = 0; i < COUNT_OF(of_files); i++)
        if (options_given(&options, of_files[i]))
            return refuse(&options, of_files[i], "is for the command only", error);
    return true;
}

bool options_set_for_library(Options *options, Command command, const char *name, const char *value,
                             Error *error)
{
    Options changed = *options;
    const bool assigned = options_set(&changed, name, value, error);
    options->arena = changed.arena;
    if (!assigned || !check_library_use(changed, command, error))
        return false;
    *options = changed;
    return true;
}

static bool check_trim(const Options *options, Command command, Error *error)
{
    const Settings *settings = &options->settings;
    if (settings->stats)
        return refuse(options, "trim",
                      "cannot change the saved sums of ⟦--stats⟧; give it when they are summed", error);
    if (options->checkpoint)
        return refuse(options, "trim", "starts its sums afresh at each step, so it takes no ⟦--checkpoint⟧",
                      error);
    if (noise_neighbour(settings->noise) && command != COMMAND_MNF)
        return refuse(options, "trim", "ranks pixels, and ⟦--noise⟧ sums their differences; choose one",
                      error);
    return true;
}

static bool check_window(const Options *options, Error *error)
{
    const Settings *settings = &options->settings;
    if (settings->method != MODEL_RX)
        return refuse(options, "window", "is for rx; leave out ⟦--method⟧", error);
    if (settings->columns)
        return refuse(options, "window", "and ⟦--columns⟧ both say where the background lies; choose one",
                      error);
    if (settings->classes)
        return refuse(options, "window", "and ⟦--classes⟧ both say where the background lies; choose one",
                      error);
    if (device_must_be_gpu(&settings->device) && !task_runs_on_gpu(TASK_LOCAL_RX))
        return refuse(options, "window", "runs on the CPU only; use ⟦--device auto⟧ or cpu", error);
    const bool all_local = settings->local == LOCAL_COVARIANCE && !settings->components;
    if (all_local && (settings->stats || settings->trim > 0))
        return refuse(options, settings->stats ? "stats" : "trim",
                      "is of no use where ⟦--window⟧ gives all the statistics; add ⟦-k⟧ or ⟦--local mean⟧, "
                      "or leave it out",
                      error);
    return true;
}

static bool check_detector(const Options *options, Error *error)
{
    const Settings *settings = &options->settings;
    if (settings->window.outer && !check_window(options, error))
        return false;
    if (!settings->window.outer && options_given(options, "local"))
        return refuse(options, "local", "needs a window; add ⟦--window INNER,OUTER⟧", error);
    const ModelKind *kind = &model_kinds[settings->method];
    char why[MESSAGE_BYTES / 4];
    snprintf(why, sizeof why, "%s needs a spectrum to look for; add ⟦--target⟧ FILE", kind->name);
    if (kind->needs_target && !settings->targets.count)
        return refuse(options, "method", why, error);
    if (!kind->needs_target && (settings->targets.count || settings->best))
        return refuse(
            options, settings->best ? "best" : "target",
            "is of no use to rx; choose a detector of targets, such as ⟦--method mf⟧, or leave it out",
            error);
    static const char *const of_backgrounds[] = {"components",    "shrinkage", "trim",   "stats",
                                                 "stats-exclude", "columns",   "classes"};
    for (size_t i = 0; !kind->inverts && i < COUNT_OF(of_backgrounds); i++)
        if (options_given(options, of_backgrounds[i]))
            return refuse(options, of_backgrounds[i],
                          "is of no use to a detector with no background; leave it out", error);
    return true;
}

static bool check_method(const Options *options, Command command, Error *error)
{
    const Settings *settings = &options->settings;
    const bool classifies = model_classifies(&model_kinds[settings->method]);
    if (command == COMMAND_DETECT && classifies)
        return refuse(options, "method", "names a classifier; use it with ⟪hsicov classify⟫", error);
    if (command == COMMAND_CLASSIFY && !classifies && options_given(options, "method"))
        return refuse(options, "method", "names a detector; give gaussian or mahalanobis", error);
    if (command == COMMAND_CLASSIFY && settings->classes && settings->stats)
        return refuse(options, "classes", "and ⟦--stats⟧ both give the training; choose one", error);
    return true;
}

static bool check_components(const Options *options, Command command, Error *error)
{
    const Settings *settings = &options->settings;
    const bool has_variance = options_given(options, "variance");
    if (settings->components && (has_variance || settings->snr.given))
        return refuse(options, has_variance ? "variance" : "snr",
                      "and ⟦-k⟧ both say how many components to keep; choose one", error);
    if (has_variance && settings->variance == 0)
        return refuse(options, "variance", "of 0 keeps nothing; give a share such as 0.99", error);
    if (settings->snr.given && settings->snr.value < 0)
        return refuse(options, "snr", "is a ratio of variances, and cannot be negative", error);
    if (command == COMMAND_PCA && settings->matrix == MATRIX_INVERSE)
        return refuse(options, "matrix", "inverse is of no use to hsicov pca; use covariance or correlation",
                      error);
    return true;
}

static bool check_survey(const Options *options, Error *error)
{
    const Settings *settings = &options->settings;
    if (settings->filter != GAS_SURVEY) {
        for (int64_t i = 0; i < options->outputs.count; i++)
            if (names_plume_list(options->outputs.items[i]))
                return refuse(options, "filter", "must be survey for a list of plumes; leave it out", error);
        return !settings->wind ||
               refuse(options, "wind", "is for a list of plumes; add ⟦--filter survey⟧", error);
    }
    if (settings->classes || settings->columns != 1)
        return refuse(options, settings->classes ? "classes" : "columns",
                      "is not for the survey, which pools the detector's columns by itself", error);
    if (settings->albedo || settings->shrinkage != 0)
        return refuse(options, settings->albedo ? "albedo" : "shrinkage",
                      "is not for the survey, which does without it; leave it out", error);
    return true;
}

static bool check_air_mass(const Options *options, Error *error)
{
    const Settings *settings = &options->settings;
    if (settings->molar_mass && !settings->absorption)
        return refuse(options, "molar-mass", "is for another gas than methane; add its ⟦--absorption⟧",
                      error);
    static const char *const of_angles[] = {"sun-zenith", "view-zenith", "geometry"};
    for (size_t i = 0; i < COUNT_OF(of_angles); i++)
        if (settings->no_air_mass && options_given(options, of_angles[i]))
            return refuse(options, of_angles[i], "contradicts ⟦--no-air-mass⟧; choose one", error);
    return true;
}

static bool check_plume(const Options *options, Error *error)
{
    if (!check_survey(options, error) || !check_air_mass(options, error))
        return false;
    if (options->settings.noise_model && options->settings.filter != GAS_CLASSIC)
        return refuse(options, "noise-model", "is for the classic filter; add ⟦--filter classic⟧", error);
    if (options->settings.albedo && options->settings.filter == GAS_LOGNORMAL)
        return refuse(options, "albedo",
                      "is not for the lognormal filter, whose logarithm has taken the brightness out", error);
    if (options_given(options, "iterations") && options->settings.filter != GAS_SPARSE)
        return refuse(options, "iterations", "is for the sparse filter; leave it out", error);
    return true;
}

bool options_check(const Options *options, Command command, Error *error)
{
    if (!options_check_use(options, command, error))
        return false;
    if (options->quiet && options->verbose)
        return refuse(options, "quiet", "contradicts ⟦--verbose⟧; choose one", error);
    if (command == COMMAND_DEVICES)
        return true;
    const Settings *settings = &options->settings;
    if (settings->valid_min.given && settings->valid_max.given &&
        settings->valid_min.value > settings->valid_max.value)
        return refuse(options, "valid-min", "is above ⟦--valid-max⟧, which leaves no value", error);
    if (settings->classes && settings->columns)
        return refuse(options, "classes", "and ⟦--columns⟧ both form groups; choose one", error);
    if (settings->glt && settings->ortho)
        return refuse(options, "glt", "and ⟦--ortho⟧ both name a look-up table; choose one", error);
    if (settings->columns == 1 && noise_neighbour(settings->noise) && settings->noise != NOISE_LOWER)
        return refuse(options, "noise",
                      "needs both pixels of a difference in one group, which ⟦--columns 1⟧ rules out; use "
                      "⟦--noise lower⟧, or wider groups",
                      error);
    if (command == COMMAND_MERGE && noise_neighbour(settings->noise))
        return refuse(options, "noise", "needs the pixels of a cube, unless it is regression", error);
    if (settings->noise == NOISE_REGRESSION && settings->noise_stats)
        return refuse(options, "noise",
                      "regression takes the noise from the sums of the pixels; leave out ⟦--noise-stats⟧",
                      error);
    const bool noise_is_off = options_given(options, "noise") && settings->noise == NOISE_NONE;
    if (command == COMMAND_MNF && noise_is_off && !settings->noise_stats)
        return refuse(options, "noise", "none leaves mnf with no noise; name a direction, or use pca", error);
    if (options->pool && settings->shard.count > 1 && command != COMMAND_COVARIANCE &&
        command != COMMAND_INFO)
        return refuse(options, "shard",
                      "cannot split the fitting of one model; sum the pool in shards, merge them, and shard "
                      "a batch with ⟦--stats⟧",
                      error);
    if (settings->trim > 0 && !check_trim(options, command, error))
        return false;
    if (!check_components(options, command, error) || !check_method(options, command, error))
        return false;
    if (command == COMMAND_PLUME)
        return check_plume(options, error);
    return command != COMMAND_DETECT || check_detector(options, error);
}
