#include "config/names.h"

#include "base/numbers.h"

#include <stdarg.h>
#include <string.h>

enum { FAR = 4 * NAME_BYTES };

// tolower would follow the host program's locale.
static int folded(char c)
{
    if (c == '_')
        return '-';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool same_name(const char *a, const char *b)
{
    while (*a && folded(*a) == folded(*b))
        a++, b++;
    return !*a && !*b;
}

const Option *option_named(const char *name)
{
    for (const Option *option = option_table; option->name; option++)
        if (folded(*name) == *option->name && same_name(name, option->name))
            return option;
    return NULL;
}

const Option *option_lettered(char letter)
{
    for (const Option *option = option_table; letter && option->name; option++)
        if (option->letter == letter)
            return option;
    return NULL;
}

// Returns twice the number of edits, of which swapping neighbours is one, or FAR if they are too many for a
// slip. An abbreviation is closer than any edit.
static int64_t distance(const char *typed, const char *name)
{
    const size_t rows = strnlen(typed, NAME_BYTES - 1), columns = strnlen(name, NAME_BYTES - 1);
    int64_t cost[NAME_BYTES][NAME_BYTES] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = (int64_t)(i + j);
                continue;
            }
            const int a = folded(typed[i - 1]), b = folded(name[j - 1]);
            cost[i][j] = min64(cost[i - 1][j - 1] + (a != b), min64(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a == folded(name[j - 2]) && b == folded(typed[i - 2]))
                cost[i][j] = min64(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    if (rows && rows < columns && !cost[rows][rows])
        return 1;
    const int64_t edits = cost[rows][columns];
    const bool starts_alike = rows > 3 && !cost[1][1], extends = rows > columns && !cost[columns][columns];
    return extends || edits <= max64(1 + starts_alike, (int64_t)rows / 3) ? 2 * edits : FAR;
}

const Option *nearest_option(const char *typed, bool keys_only)
{
    const Option *best = NULL;
    for (const Option *option = option_table; option->name; option++)
        if (!(keys_only && option->flag_only) &&
            distance(typed, option->name) < (best ? distance(typed, best->name) : FAR))
            best = option;
    return best;
}

const char *nearest_word(const char *typed, const char *const *words)
{
    const char *best = NULL;
    for (; *words; words++)
        if (distance(typed, *words) < (best ? distance(typed, best) : FAR))
            best = *words;
    return best;
}

__attribute__((format(printf, 1, 2))) static Spelling spell(const char *format, ...)
{
    Spelling spelling;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spelling.text, sizeof spelling.text, format, arguments);
    va_end(arguments);
    return spelling;
}

Spelling spell_key(const Option *option)
{
    Spelling key = spell("%s", option->name);
    for (char *dash = strchr(key.text, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return key;
}

Spelling suggest_key(const char *typed, bool keys_only)
{
    const Option *near = nearest_option(typed, keys_only);
    return near ? spell("did you mean %s?", spell_key(near).text)
                : spell("⟪hsicov --help lists the options⟫");
}

Spelling spell_words(const char *const *words, const char *separator)
{
    Spelling list = {""};
    for (; *words; words++)
        list = spell("%s%s%s", list.text, *words, words[1] ? separator : "");
    return list;
}

Spelling spell_usage(const Option *option)
{
    Spelling usage = spell("--%s", option->name);
    if (!option_is_switch(option))
        usage =
            spell("%s %s", usage.text, option->words ? spell_words(option->words, "|").text : option->value);
    return option->letter ? spell("-%c, %s", option->letter, usage.text) : usage;
}

Spelling spell_command(Command command)
{
    return command == COMMAND_COVARIANCE ? spell("hsicov") : spell("hsicov %s", usages[command].name);
}
