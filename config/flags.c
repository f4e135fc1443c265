// Reads a command line.
#include "config/file.h"
#include "config/names.h"
#include "config/values.h"

#include <string.h>

typedef struct {
    const Option *option;
    const char *value;
} Flag;

typedef struct {
    const char *const *words;
    int left;
    Flag *flags;
    int64_t count;
    Error *error;
} Line;

static const char *next_word(Line *line)
{
    line->left--;
    return *line->words++;
}

// So that -9999 and - are values, while a forgotten value does not swallow the next flag.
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
static bool add_flag(Line *line, const Option *option, const char *value)
{
    if (!value && (!line->left || is_flag(*line->words)))
        return FAIL(line->error, STATUS_OPTIONS, "--%s needs a value; write %s", option->name,
                    strstr(spell_usage(option).text, "--"));
    for (int64_t i = 0; may_not_repeat(option) && i < line->count; i++)
        if (line->flags[i].option == option)
            return FAIL(line->error, STATUS_OPTIONS, "--%s is given twice; give it once", option->name);
    line->flags[line->count++] = (Flag){option, value ? value : next_word(line)};
    return true;
}

static const Option *negated_switch(const char *name)
{
    const Option *option = strncmp(name, "no-", 3) == 0 ? option_named(name + 3) : NULL;
    return option && option->kind == KIND_SWITCH ? option : NULL;
}

static bool refuse_unknown(Line *line, const char *word, const char *name)
{
    const Option *near = nearest_option(name, false);
    const Option *off = strncmp(name, "no-", 3) == 0 ? nearest_option(name + 3, false) : NULL;
    const bool negated = off && off->kind == KIND_SWITCH && strcmp(near->name, "nodata") != 0;
    return FAIL(line->error, STATUS_OPTIONS, "unknown flag %.200s; did you mean --%s%s?", word,
                negated ? "no-" : "", negated ? off->name : near->name);
}

static bool split_long(Line *line, const char *word, const char *name)
{
    const char *equals = strchr(word, '=');
    const Option *option = option_named(name), *off = negated_switch(name);
    if (off && equals)
        return FAIL(line->error, STATUS_OPTIONS, "--%s takes no value; leave it out", name);
    if (off)
        return add_flag(line, off, "false");
    if (!option)
        return refuse_unknown(line, word, name);
    return add_flag(line, option, equals ? equals + 1 : option->kind == KIND_SWITCH ? "true" : NULL);
}

static bool split_short(Line *line, const char *word, const char *name)
{
    // -output is a slip for --output, not the file "utput".
    if (option_named(name))
        return refuse_unknown(line, word, name);
    for (const char *at = word + 1; *at; at++) {
        const Option *option = option_lettered(*at);
        if (!option)
            return refuse_unknown(line, word, name);
        if (option->kind != KIND_SWITCH)
            return add_flag(line, option, at[1] ? at + 1 + (at[1] == '=') : NULL);
        if (!add_flag(line, option, "true"))
            return false;
    }
    return true;
}

static bool split_flag(Line *line, const char *word)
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

static bool split(Line *line, Command *command)
{
    bool flags_ended = false, first = true;
    while (line->left) {
        const char *word = next_word(line);
        if (!flags_ended && strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && word[0] == '-' && word[1]) {
            if (!split_flag(line, word))
                return false;
        } else {
            if (flags_ended || !first || !find_command(word, command))
                line->flags[line->count++] = (Flag){option_named("input"), word};
            first = false;
        }
    }
    return true;
}

static bool apply(Options *options, Flag flag, Error *error)
{
    if (flag.option->kind == KIND_PATHS && option_origin(options, flag.option))
        *(Paths *)option_field(options, flag.option) = (Paths){0};
    const bool assigned = option_assign(options, flag.option, flag.value, NULL, error);
    if (!assigned)
        error_prefix(error, "--%s", flag.option->name);
    return assigned;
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
    // A word holds at most a flag for each of its letters.
    int64_t room = 0;
    for (int i = 0; i < count; i++)
        room += words[i][0] == '-' ? (int64_t)strlen(words[i]) : 1;
    Arena scratch = {0};
    Line line = {words, count, arena_alloc(&scratch, room, sizeof(Flag), error), 0, error};
    bool ok = line.flags && split(&line, command);
    for (int64_t i = 0; ok && i < line.count; i++)
        if (line.flags[i].option->kind == KIND_CONFIG && *line.flags[i].value)
            ok = options_read_config(options, line.flags[i].value, error);
    for (int64_t i = 0; ok && i < line.count; i++)
        ok = apply(options, line.flags[i], error);
    settle_verbosity(options);
    arena_free(&scratch);
    return ok;
}
