// Sets and unsets options by name.
#include "config/names.h"
#include "config/values.h"

#include <pthread.h>
#include <string.h>

static Options defaults;

static void find_defaults(void)
{
    // The other kinds' defaults are zero, so nothing is allocated and nothing can fail.
    for (const Option *option = option_table; option->name; option++)
        if (option->initial && (option->kind == KIND_INTEGER || option->kind == KIND_REAL))
            option_assign(&defaults, option, option->initial, NULL, &(Error){0});
    memset(defaults.given, 0, sizeof defaults.given);
}

// The defaults are parsed once, as that takes as long as summing a small array.
void options_init(Options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_defaults);
    *options = defaults;
}

void options_free(Options *options)
{
    arena_free(&options->arena);
    options_init(options);
}

static const Option *find(const char *name, Error *error)
{
    const Option *option = option_named(name);
    if (!option)
        error_set(error, STATUS_OPTIONS, "⟪unknown option⟫ ⟦%.200s⟧; %s", name,
                  suggest_key(name, false).text);
    return option;
}

bool options_unset(Options *options, const char *name, Error *error)
{
    const Option *option = find(name, error);
    if (!option)
        return false;
    memcpy(option_field(options, option), option_value(&defaults, option), option->size);
    options->given[option_row(option)] = false;
    options->origins[option_row(option)] = NULL;
    return true;
}

bool options_set(Options *options, const char *name, const char *value, Error *error)
{
    const Option *option = find(name, error);
    if (!option)
        return false;
    if (option->kind == KIND_CONFIG)
        return options_read_config(options, value, error);
    if (option->replaces && *value)
        *(Paths *)option_field(options, option) = (Paths){0};
    const bool assigned = option_assign(options, option, value, NULL, error);
    if (!assigned)
        error_prefix(error, "⟦%s⟧", name);
    return assigned;
}

bool options_given(const Options *options, const char *name)
{
    return options->given[option_row(option_named(name))];
}

void options_fill_defaults(Options *options, Command command)
{
    static const Interval methane = {2122, 2485}, wide[] = {{500, 1340}, {1500, 1790}, {1950, 2450}};
    Settings *settings = &options->settings;
    if (command == COMMAND_CLASSIFY && !options_given(options, "method"))
        settings->method = MODEL_GAUSSIAN;
    if (command != COMMAND_PLUME)
        return;
    settings->columns_by_default = !options_given(options, "columns");
    if (settings->columns_by_default)
        settings->columns = settings->classes ? 0 : 1;
    for (int64_t i = 0; i < options->outputs.count && !options_given(options, "filter"); i++)
        if (names_plume_list(options->outputs.items[i]))
            settings->filter = GAS_SURVEY;
    if (!options_given(options, "wavelengths"))
        settings->wavelengths = settings->filter == GAS_SURVEY
                                    ? (WavelengthChoice){wide, COUNT_OF(wide), .of_methane = true}
                                    : (WavelengthChoice){&methane, 1, .of_methane = true};
    settings->has_sun_zenith = options_given(options, "sun-zenith");
    settings->has_view_zenith = options_given(options, "view-zenith");
    if (!options_given(options, "albedo"))
        settings->albedo = settings->filter == GAS_SPARSE;
}
