#include "config/tidy.h"

#include "config/names.h"
#include "config/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BLANKS " \t\f"
#define NO_BREAK_SPACE "\xC2\xA0" // comes with text from web pages
#define PUNCTUATION "=:,;[](){}"

#define REFUSE(scan, ...) FAIL((scan)->error, STATUS_OPTIONS, __VA_ARGS__)

typedef struct {
    const char *at;
    int64_t line;
    bool in_list;
    enum { AFTER_OTHER, AFTER_EQUALS, AFTER_STRING } after;
    char *pool; // where the next value's characters go
    FILE *out;
    Paths *values;
    Arena *arena;
    Error *error;
} Scan;

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool begin_value(Scan *scan)
{
    fprintf(scan->out, " %" PRId64 " ", scan->values->count);
    return paths_add(scan->values, scan->pool, scan->arena, scan->error);
}

static bool skip_comment(Scan *scan)
{
    int64_t lines = 0;
    const char *at = scan->at + 2;
    for (; !starts(at, "*/"); at++) {
        // A second opening would let its own */ end this comment, and hide the settings between them.
        if (!*at || (starts(at, "/*") && at[2] != '/' && strchr(BLANKS "\n;", at[-1])))
            return REFUSE(scan, "this comment is not closed; end it with */");
        if (*at == '\n')
            lines++, fputc('\n', scan->out);
    }
    fputc(' ', scan->out);
    scan->at = at + 2;
    scan->line += lines;
    return true;
}

static bool scan_escape(Scan *scan)
{
    const char *at = scan->at;
    if (at[1] == '\\' || at[1] == '"') {
        *scan->pool++ = at[1];
        scan->at += 2;
        return true;
    }
    if (at[1] != 'x' || !at[2] || !strchr(HEX_DIGITS, at[2]) || !at[3] || !strchr(HEX_DIGITS, at[3]) ||
        starts(at + 2, "00"))
        return REFUSE(scan,
                      "a lone backslash would change this text; write / in paths, or \\\\ for a backslash");
    *scan->pool++ = (char)strtol((const char[]){at[2], at[3], '\0'}, NULL, 16);
    scan->at += 4;
    return true;
}

// Neighbouring strings join, which would turn "1,2" "3,4" into 1,23,4.
static bool joins_digits(const Scan *scan)
{
    const char *before = scan->values->items[scan->values->count - 1];
    return *before && strspn(scan->pool - 2, DIGITS) && strspn(scan->at + 1, DIGITS);
}

static bool scan_string(Scan *scan)
{
    if (scan->after == AFTER_STRING && (scan->in_list || joins_digits(scan)))
        return REFUSE(scan, "a comma is missing between two items; add it");
    if (scan->after == AFTER_STRING)
        scan->pool--;
    else if (!begin_value(scan))
        return false;
    for (scan->at++; *scan->at != '"';)
        if (!*scan->at || *scan->at == '\n')
            return REFUSE(scan, "a quote is not closed; end the text with a straight \" on the same line");
        else if (*scan->at != '\\')
            *scan->pool++ = *scan->at++;
        else if (!scan_escape(scan))
            return false;
    scan->at++;
    *scan->pool++ = '\0';
    scan->after = AFTER_STRING;
    return true;
}

static bool scan_include(Scan *scan)
{
    scan->at += strlen("@include");
    scan->at += strspn(scan->at, BLANKS);
    if (*scan->at != '"')
        return REFUSE(scan, "@include names no file; write @include \"FILE\"");
    fprintf(scan->out, " %c%" PRId64 " =", INCLUDE_MARK, scan->values->count);
    scan->after = AFTER_OTHER;
    const bool scanned = scan_string(scan);
    scan->after = AFTER_OTHER;
    return scanned;
}

// The length of the number at `text` without its L or LL, or 0 if that is not the whole of `length`.
static size_t number_length(const char *text, size_t length)
{
    const char *at = text + (*text == '-' || *text == '+');
    if (starts(at, "0x") || starts(at, "0X")) {
        at += 2 + strspn(at + 2, HEX_DIGITS);
    } else if (strspn(at, DIGITS ".")) {
        at += strspn(at, DIGITS ".");
        if (*at == 'e' || *at == 'E')
            at += 1 + strspn(at + 1, DIGITS "+-");
    }
    return at + strspn(at, "L") == text + length ? (size_t)(at - text) : 0;
}

static bool scan_bare_value(Scan *scan, size_t length)
{
    const size_t digits = number_length(scan->at, length), kept = digits ? digits : length;
    const char *value = memcpy(scan->pool, scan->at, kept);
    if (scan->at[length + strspn(scan->at + length, BLANKS)] == '=')
        return REFUSE(scan, "the key before %.200s has no value; give one, or remove that key", value);
    if (!digits && !same_name(value, "true") && !same_name(value, "false"))
        return REFUSE(scan, "%.200s is not a number, true or false; put the value in straight double quotes",
                      value);
    const bool begun = begin_value(scan);
    scan->pool += kept + 1;
    return begun;
}

static bool scan_key(Scan *scan, size_t length)
{
    if (!strchr(LETTERS, *scan->at) || strspn(scan->at, LETTERS DIGITS "-_") < length)
        return REFUSE(scan,
                      "%.*s is not a key; write key = value; with a point for decimals, and lists in double "
                      "quotes",
                      length < 200 ? (int)length : 200, scan->at);
    fwrite(scan->at, 1, length, scan->out);
    return true;
}

static bool scan_word(Scan *scan)
{
    size_t length = 0;
    for (const char *at = scan->at; *at && !strchr(BLANKS PUNCTUATION "\n\"#", *at); at++, length++) {
        if (starts(at, "//") || starts(at, "/*") || starts(at, NO_BREAK_SPACE))
            break;
        if (starts(at, "\xE2\x80") && at[2] && strchr("\x98\x99\x9C\x9D\x9E", at[2]))
            return REFUSE(scan, "this line has a curly quote; use the straight \"");
    }
    const bool is_value = scan->after == AFTER_EQUALS || scan->in_list;
    const bool scanned = is_value ? scan_bare_value(scan, length) : scan_key(scan, length);
    scan->at += length;
    scan->after = AFTER_OTHER;
    return scanned;
}

static bool scan_token(Scan *scan)
{
    const char c = *scan->at;
    if (c == '#' || starts(scan->at, "//")) {
        scan->at += strcspn(scan->at, "\n");
        return true;
    }
    if (starts(scan->at, NO_BREAK_SPACE)) {
        scan->at += 2;
        fputc(' ', scan->out);
        return true;
    }
    if (starts(scan->at, "/*"))
        return skip_comment(scan);
    if (starts(scan->at, "@include"))
        return scan_include(scan);
    if (c == '"')
        return scan_string(scan);
    if (c == '{')
        return REFUSE(scan, "settings are not grouped in { }; put each at the top level, and lists in [ ]");
    if (!strchr(BLANKS PUNCTUATION "\n", c))
        return scan_word(scan);
    if (strchr("[(", c) && scan->after != AFTER_EQUALS)
        return REFUSE(scan, "a list starts here that is not a key's value; write key = [item, item];");
    if (strchr(PUNCTUATION, c))
        scan->after = c == '=' || c == ':' ? AFTER_EQUALS : AFTER_OTHER;
    scan->in_list = strchr("[(", c) || (scan->in_list && !strchr("])", c));
    scan->line += c == '\n';
    fputc(*scan->at++, scan->out);
    return true;
}

bool tidy_config(const char *source, const char *path, Tidy *tidy, Arena *arena, Error *error)
{
    *tidy = (Tidy){0};
    Scan scan = {.at = source, .line = 1, .values = &tidy->values, .arena = arena, .error = error};
    // A value of one character also takes a NUL.
    scan.pool = arena_alloc(arena, (int64_t)strlen(source) + 1, 2, error);
    if (!scan.pool)
        return false;
    char *text = NULL;
    size_t size = 0;
    scan.out = open_memstream(&text, &size);
    if (!scan.out)
        return FAIL(error, STATUS_MEMORY, "%s: out of memory", path);
    bool scanned = true;
    while (scanned && *scan.at)
        scanned = scan_token(&scan);
    if (!scanned)
        error_prefix(error, "%s:%" PRId64, path, scan.line);
    const bool whole = !ferror(scan.out);
    if (fclose(scan.out) || !whole)
        error_set(error, STATUS_MEMORY, "%s: out of memory", path);
    else if (scanned)
        tidy->text = arena_copy(arena, text, (int64_t)size + 1, 1, error);
    free(text);
    return tidy->text;
}
