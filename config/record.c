// Lists the settings that an output records about the run that made it.
#include "base/c_locale.h"
#include "config/names.h"
#include "config/values.h"

#include <stdlib.h>
#include <string.h>

// Returns the value as it would be typed, except that auto is in quotes.
static char *spell_value(const Options *options, const Option *option, Arena *arena, Error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        option_print(option, option_value(options, option), "", stream);
    char *copy = stream && fclose(stream) == 0 ? arena_format(arena, error, "%s", text) : NULL;
    free(text);
    if (!copy)
        error_set(error, STATUS_MEMORY, "out of memory");
    return copy;
}

// The setting gets no values if the option has its default.
static bool record_setting(const Options *options, const Option *option, Command command,
                           RecordedSetting *setting, Arena *arena, Error *error)
{
    const void *value = option_value(options, option);
    *setting = (RecordedSetting){arena_format(arena, error, "%s", spell_key(option).text),
                                 .is_list = option->kind == KIND_PATHS};
    if (!setting->key)
        return false;
    if (setting->is_list) {
        setting->values = *(const Paths *)value;
        return true;
    }
    if (option->kind == KIND_PATH || option->kind == KIND_TEXT)
        return paths_add(&setting->values, *(const char *const *)value, arena, error);
    char *text = spell_value(options, option, arena, error);
    if (text && (option->initial || option_is_switch(option))) {
        Options without = *options;
        without.outputs.count = 0; // An output can imply a filter, which would hide the default.
        options_unset(&without, option->name, error);
        options_fill_defaults(&without, command);
        const char *initial = spell_value(&without, option, arena, error);
        if (!initial || strcmp(text, initial) == 0)
            return initial;
    }
    if (!text)
        return false;
    const bool is_auto = *text == '"';
    const bool is_number = option->kind == KIND_INTEGER || option->kind == KIND_REAL ||
                           (option->kind == KIND_BOUND && !strstr(text, "inf"));
    setting->is_bare = !is_auto && (is_number || option_is_switch(option));
    return paths_add(&setting->values, is_auto ? "auto" : text, arena, error);
}

// The other options only say where results go, and how the run is watched.
static bool bears_on_results(const Option *option)
{
    const size_t start = offsetof(Options, settings);
    return (option->offset >= start && option->offset < start + sizeof(Settings)) ||
           option->offset == offsetof(Options, pool);
}

bool options_record(const Options *options, Command command, RunRecord *record, Arena *arena, Error *error)
{
    record->command = command == COMMAND_COVARIANCE ? "covariance" : usages[command].name;
    record->settings = arena_alloc(arena, MAX_OPTIONS, sizeof *record->settings, error);
    bool ok = record->settings;
    const locale_t host = c_locale_enter();
    for (const Option *option = option_table; ok && option->name; option++) {
        const bool implied = option->offset == offsetof(Options, settings.filter) && command == COMMAND_PLUME;
        if (!(options->given[option_row(option)] || implied) || !bears_on_results(option))
            continue;
        RecordedSetting *setting = &record->settings[record->setting_count];
        ok = record_setting(options, option, command, setting, arena, error);
        record->setting_count += setting->values.count > 0;
    }
    c_locale_leave(host);
    return ok;
}
