#include "config/guard.h"

#include "config/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BLANKS " \t\f"
#define NO_BREAK_SPACE "\xC2\xA0" // comes with text from web pages
#define PUNCTUATION "=:,;[](){}"

#define REFUSE(guard, ...) FAIL((guard)->error, STATUS_OPTIONS, __VA_ARGS__)

typedef struct {
    const char *at; // in the source
    char *out;
    char list_end; // the bracket that closes the list at hand, or 0
    enum { AFTER_OTHER, AFTER_EQUALS, AFTER_SEPARATOR, AFTER_STRING } after;
    bool ends_in_digit; // of the last string
    int includes;
    Error *error;
} Guard;

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Reads `length` characters, and writes `text` in their place, or with NULL the same characters.
static bool pass(Guard *guard, size_t length, const char *text)
{
    guard->out = text ? stpcpy(guard->out, text) : stpncpy(guard->out, guard->at, length);
    guard->at += length;
    return true;
}

static bool pass_comment(Guard *guard)
{
    const char *at = guard->at + 2;
    // A second opening means that this comment was left open, and would hide the settings between them.
    for (; !starts(at, "*/"); at++)
        if (!*at || (starts(at, "/*") && at[2] != '/' && strchr(BLANKS "\n;", at[-1])))
            return REFUSE(guard, "this comment is not closed; end it with */");
    return pass(guard, (size_t)(at + 2 - guard->at), NULL);
}

static bool pass_string(Guard *guard)
{
    const char *at = guard->at + 1;
    // libconfig joins neighbouring strings, which would turn "1,2" "3,4" into 1,23,4.
    guard->ends_in_digit &= guard->after == AFTER_STRING;
    if (guard->after == AFTER_STRING && (guard->list_end || (guard->ends_in_digit && strspn(at, DIGITS))))
        return REFUSE(guard, "a comma is missing between two items; add it");
    for (; *at != '"'; at++) {
        if (!*at || *at == '\n')
            return REFUSE(guard, "a quote is not closed; end the text with a straight \" on the same line");
        guard->ends_in_digit = strchr(DIGITS, *at);
        if (starts(at, "\\\\") || starts(at, "\\\""))
            at++;
        else if (starts(at, "\\x") && strspn(at + 2, HEX_DIGITS) >= 2 && !starts(at + 2, "00"))
            at += 3;
        else if (*at == '\\')
            return REFUSE(
                guard, "a lone backslash would change this text; write / in paths, or \\\\ for a backslash");
    }
    if (guard->after == AFTER_OTHER)
        return REFUSE(guard, SYNTAX_ERROR);
    guard->after = AFTER_STRING;
    return pass(guard, (size_t)(at + 1 - guard->at), NULL);
}

static bool pass_include(Guard *guard)
{
    guard->at += strlen("@include");
    guard->at += strspn(guard->at, BLANKS);
    if (*guard->at != '"')
        return REFUSE(guard, "@include names no file; write @include \"FILE\"");
    guard->out += sprintf(guard->out, " %c%d=", INCLUDE_MARK, guard->includes++);
    guard->after = AFTER_EQUALS;
    const bool passed = pass_string(guard);
    guard->after = AFTER_OTHER;
    return passed;
}

// Returns the length of the word without its L or LL, or 0 if it is not a number.
static size_t number_length(const char *word, size_t length)
{
    const char *at = word + (*word == '-' || *word == '+');
    if (starts(at, "0x") || starts(at, "0X")) {
        at += 2 + strspn(at + 2, HEX_DIGITS);
    } else if (strspn(at, DIGITS ".")) {
        at += strspn(at, DIGITS ".");
        if (*at == 'e' || *at == 'E')
            at += 1 + strspn(at + 1, DIGITS "+-");
    }
    return at + strspn(at, "L") == word + length ? (size_t)(at - word) : 0;
}

// Whether the int, double or boolean that libconfig makes of the word is spelt as it was typed.
static bool reads_back(const char *word)
{
    const double number = strtod(word, NULL);
    char again[32];
    snprintf(again, sizeof again, NUMBER_FORMAT, number);
    if (strcmp(word, again) == 0)
        return fabs(number) <= INT32_MAX && strcmp(word, "-0") != 0;
    return strcmp(word, "true") == 0 || strcmp(word, "false") == 0;
}

static bool pass_bare_value(Guard *guard, size_t length)
{
    const size_t digits = number_length(guard->at, length), kept = digits ? digits : length;
    char *word = memcpy(guard->out + 1, guard->at, kept);
    if (guard->at[length + strspn(guard->at + length, BLANKS)] == '=')
        return REFUSE(guard, "the key before %.200s has no value; give one, or remove that key", word);
    if (!digits && !same_name(word, "true") && !same_name(word, "false"))
        return REFUSE(guard, "%.200s is not a number, true or false; put the value in straight double quotes",
                      word);
    if (guard->after != AFTER_EQUALS && guard->after != AFTER_SEPARATOR)
        return REFUSE(guard, SYNTAX_ERROR);
    word[-1] = word[kept] = reads_back(word) ? ' ' : '"';
    guard->out += kept + 2;
    guard->at += length;
    guard->after = AFTER_OTHER;
    return true;
}

static bool pass_word(Guard *guard)
{
    size_t length = 0;
    for (const char *at = guard->at; *at && !strchr(BLANKS PUNCTUATION "\n\"#", *at); at++, length++) {
        if (starts(at, "//") || starts(at, "/*") || starts(at, NO_BREAK_SPACE))
            break;
        if (starts(at, "\xE2\x80") && at[2] && strchr("\x98\x99\x9C\x9D\x9E", at[2]))
            return REFUSE(guard, "this line has a curly quote; use the straight \"");
    }
    if (guard->after == AFTER_EQUALS || guard->list_end)
        return pass_bare_value(guard, length);
    if (!strchr(LETTERS, *guard->at) || strspn(guard->at, LETTERS DIGITS "-_") < length)
        return REFUSE(guard,
                      "%.*s is not a key; write key = value; with a point for decimals, and lists in double "
                      "quotes",
                      length < 200 ? (int)length : 200, guard->at);
    guard->after = AFTER_OTHER;
    return pass(guard, length, NULL);
}

// An array in [ ] becomes a list in ( ), whose items may differ in type.
static bool pass_punctuation(Guard *guard)
{
    const char c = *guard->at;
    if (c == '{')
        return REFUSE(guard, "settings are not grouped in { }; put each at the top level, and lists in [ ]");
    if (c == '[' || c == '(') {
        if (guard->after != AFTER_EQUALS)
            return REFUSE(guard, "a list starts here that is not a key's value; write key = [item, item];");
        guard->list_end = c == '[' ? ']' : ')';
        guard->after = AFTER_SEPARATOR;
        return pass(guard, 1, "(");
    }
    guard->after = c == '=' || c == ':' ? AFTER_EQUALS : AFTER_OTHER;
    if (c == ',' && guard->list_end)
        guard->after = AFTER_SEPARATOR;
    if (c != ']' && c != ')')
        return pass(guard, 1, NULL);
    if (c != guard->list_end)
        return REFUSE(guard, SYNTAX_ERROR);
    guard->list_end = 0;
    return pass(guard, 1, ")");
}

static bool pass_token(Guard *guard)
{
    if (*guard->at == '#' || starts(guard->at, "//"))
        return pass(guard, strcspn(guard->at, "\n"), NULL);
    if (starts(guard->at, NO_BREAK_SPACE))
        return pass(guard, 2, " ");
    if (strchr(BLANKS "\n", *guard->at))
        return pass(guard, 1, NULL);
    if (starts(guard->at, "/*"))
        return pass_comment(guard);
    if (starts(guard->at, "@include"))
        return pass_include(guard);
    if (*guard->at == '"')
        return pass_string(guard);
    return strchr(PUNCTUATION, *guard->at) ? pass_punctuation(guard) : pass_word(guard);
}

const char *guard_config(const char *source, const char *path, Arena *arena, Error *error)
{
    // The most that the text grows by is two quotes around one character.
    char *text = arena_alloc(arena, (int64_t)strlen(source) + 1, 3, error);
    Guard guard = {.at = source, .out = text, .error = error};
    while (text && *guard.at)
        if (!pass_token(&guard)) {
            long line = 1;
            for (const char *at = source; at < guard.at; at++)
                line += *at == '\n';
            error_prefix(error, "%s:%ld", path, line);
            return NULL;
        }
    return text;
}
