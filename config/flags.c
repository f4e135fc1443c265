// Reads a command line.
#include "config/names.h"
#include "config/values.h"

#include <string.h>

// The words are read three times: to check them, to read the .cfg file, and to set the flags over it.
typedef enum { STAGE_CHECK, STAGE_CONFIG, STAGE_FLAGS, STAGE_COUNT } FlagStage;

typedef struct {
    const char *const *words, *const *end;
    FlagStage stage;
    bool seen[MAX_OPTIONS];
    Options *options;
    Error *error;
} CommandLine;

// -9999 and - are values. A flag is not, so that a forgotten value does not swallow the next flag.
static bool is_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || (option_lettered(word[1]) && !word[2]));
}

// People repeat these to mean "both", so keeping the last would drop one silently.
static bool may_not_repeat(const Option *option)
{
    return option->kind == KIND_PATH || option->kind == KIND_CONFIG || option->kind == KIND_BANDS ||
           option->kind == KIND_WAVELENGTHS || option->kind == KIND_RANGE;
}

// With no `value`, the next word is taken for it.
static bool add_flag(CommandLine *line, const Option *option, const char *value)
{
    if (value && option == option_named("help")) {
        const bool all_follows = line->words < line->end && same_name(*line->words, "all");
        line->words += all_follows;
        line->options->help_all |= all_follows || same_name(value, "all");
        value = line->options->help_all ? "true" : value;
    }
    if (!value && (line->words == line->end || is_flag(*line->words)))
        return FAIL(line->error, STATUS_OPTIONS, "--%s needs a value; write %s", option->name,
                    strstr(spell_usage(option).text, "--"));
    if (may_not_repeat(option) && line->seen[option_row(option)])
        return FAIL(line->error, STATUS_OPTIONS, "--%s is given twice; give it once", option->name);
    line->seen[option_row(option)] = true;
    if (!value)
        value = *line->words++;
    if (line->stage == STAGE_CONFIG && option->kind == KIND_CONFIG && *value)
        return options_read_config(line->options, value, line->error);
    if (line->stage != STAGE_FLAGS)
        return true;
    if (option->kind == KIND_PATHS && option_origin(line->options, option))
        *(Paths *)option_field(line->options, option) = (Paths){0};
    const bool assigned = option_assign(line->options, option, value, NULL, line->error);
    if (!assigned)
        error_prefix(line->error, "--%s", option->name);
    return assigned;
}

static bool refuse_unknown(CommandLine *line, const char *word, const char *name)
{
    const Option *near = nearest_option(name, false);
    const Option *off = strncmp(name, "no-", 3) == 0 ? nearest_option(name + 3, false) : NULL;
    const bool negated = off && option_is_switch(off) && near != option_named("nodata");
    if (!near && !negated)
        return FAIL(line->error, STATUS_OPTIONS, "unknown flag %.200s; --help lists the flags", word);
    return FAIL(line->error, STATUS_OPTIONS, "unknown flag %.200s; did you mean --%s%s?", word,
                negated ? "no-" : "", negated ? off->name : near->name);
}

static bool split_long(CommandLine *line, const char *word, const char *name)
{
    const char *equals = strchr(word, '=');
    const Option *option = option_named(name),
                 *off = strncmp(name, "no-", 3) == 0 ? option_named(name + 3) : NULL;
    const bool negated = off && option_is_switch(off);
    if (negated && equals)
        return FAIL(line->error, STATUS_OPTIONS, "--%s takes no value; leave it out", name);
    if (negated)
        return add_flag(line, off, "false");
    if (!option)
        return refuse_unknown(line, word, name);
    if (equals)
        return add_flag(line, option, equals + 1);
    return add_flag(line, option, option_is_switch(option) ? "true" : NULL);
}

static bool split_short(CommandLine *line, const char *word, const char *name)
{
    // -output is a slip for --output, not the file "utput".
    if (option_named(name))
        return refuse_unknown(line, word, name);
    for (const char *at = word + 1; *at; at++) {
        const Option *option = option_lettered(*at);
        if (!option)
            return refuse_unknown(line, word, name);
        if (!option_is_switch(option))
            return add_flag(line, option, at[1] ? at + 1 + (at[1] == '=') : NULL);
        if (!add_flag(line, option, "true"))
            return false;
    }
    return true;
}

static bool split_flag(CommandLine *line, const char *word)
{
    const bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    return is_long ? split_long(line, word, name) : split_short(line, word, name);
}

static bool find_command(const char *word, Command *command)
{
    for (int i = COMMAND_INFO; i < COMMAND_COUNT; i++)
        if (strcmp(word, usages[i].name) == 0) {
            *command = (Command)i;
            return true;
        }
    return false;
}

static bool split(CommandLine *line, Command *command)
{
    bool flags_ended = false, first = true, ok = true;
    while (ok && line->words < line->end) {
        const char *word = *line->words++;
        if (!flags_ended && strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && word[0] == '-' && word[1]) {
            ok = split_flag(line, word);
        } else {
            if (flags_ended || !first || !find_command(word, command))
                ok = add_flag(line, option_named("input"), word);
            first = false;
        }
    }
    return ok;
}

// -q and -v are one setting, so either flag replaces the other's key.
static void settle_verbosity(Options *options)
{
    const bool quiet_in_file = option_origin(options, option_named("quiet"));
    const bool verbose_in_file = option_origin(options, option_named("verbose"));
    if (options->quiet && options->verbose && quiet_in_file != verbose_in_file) {
        options->quiet = verbose_in_file;
        options->verbose = quiet_in_file;
    }
}

bool options_parse(Options *options, Command *command, int count, const char *const *words, Error *error)
{
    *command = COMMAND_COVARIANCE;
    bool ok = true;
    for (FlagStage stage = 0; ok && stage < STAGE_COUNT; stage++)
        ok = split(&(CommandLine){words, words + count, stage, .options = options, .error = error}, command);
    settle_verbosity(options);
    options_fill_defaults(options, *command);
    return ok;
}
