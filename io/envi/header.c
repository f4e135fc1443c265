#include "io/envi/header.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const key_names[KEY_COUNT] = {
    [KEY_SAMPLES] = "samples",
    [KEY_LINES] = "lines",
    [KEY_BANDS] = "bands",
    [KEY_HEADER_OFFSET] = "header offset",
    [KEY_DATA_TYPE] = "data type",
    [KEY_INTERLEAVE] = "interleave",
    [KEY_BYTE_ORDER] = "byte order",
    [KEY_FILE_TYPE] = "file type",
    [KEY_FILE_COMPRESSION] = "file compression",
    [KEY_MAJOR_FRAME_OFFSETS] = "major frame offsets",
    [KEY_MINOR_FRAME_OFFSETS] = "minor frame offsets",
    [KEY_IGNORE_VALUE] = "data ignore value",
    [KEY_WAVELENGTH] = "wavelength",
    [KEY_WAVELENGTH_UNITS] = "wavelength units",
    [KEY_FWHM] = "fwhm",
    [KEY_BAND_NAMES] = "band names",
    [KEY_BBL] = "bbl",
    [KEY_GAINS] = "data gain values",
    [KEY_OFFSETS] = "data offset values",
    [KEY_SCALE_FACTOR] = "reflectance scale factor",
    [KEY_SPECTRA_NAMES] = "spectra names",
    [KEY_MAP_INFO] = "map info",
    [KEY_PROJECTION_INFO] = "projection info",
    [KEY_COORDINATE_SYSTEM] = "coordinate system string",
    [KEY_GEO_POINTS] = "geo points",
    [KEY_RPC_INFO] = "rpc info",
};

// tolower would follow the host program's locale.
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

// Whether two texts agree apart from letter case, spaces and underscores.
static bool alike(const char *a, const char *a_end, const char *b)
{
    for (;; a++, b++) {
        while (a < a_end && strchr(" \n_", *a))
            a++;
        b += strspn(b, " \n_");
        if (a == a_end || !*b)
            return a == a_end && !*b;
        if (lower(*a) != lower(*b))
            return false;
    }
}

// Returns the length of the blank at `text`, or 0. Control characters, no-break and zero-width spaces and
// byte-order marks are blanks.
static int blank_length(const char *text)
{
    const unsigned char c = (unsigned char)*text;
    if (c < 0x80)
        return c <= ' ';
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0 || strncmp(text, "\xE2\x80\x8B", 3) == 0)
        return 3;
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : c == 0xA0;
}

// Rewrites the text with one kind of line end, one kind of blank and no indentation, and empties the comment
// lines.
static void tidy(char *text, int64_t size)
{
    char *out = text;
    bool at_start = true, in_comment = false;
    for (const char *in = text; in < text + size;) {
        const int blank = blank_length(in);
        if (*in == '\r' || *in == '\n') {
            in += in[0] == '\r' && in[1] == '\n' ? 2 : 1;
            *out++ = '\n';
            at_start = true;
            in_comment = false;
        } else if (blank) {
            in += blank;
            if (!at_start && !in_comment)
                *out++ = ' ';
        } else {
            in_comment |= at_start && *in == ';';
            at_start = false;
            if (!in_comment)
                *out++ = *in;
            in++;
        }
    }
    *out = '\0';
}

static bool is_utf16(const char *text, int64_t size)
{
    return size >= 4 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0 ||
                         memcmp(text, "E\0N\0", 4) == 0 || memcmp(text, "\0E\0N", 4) == 0);
}

// Returns what follows the word ENVI at the top of a tidy text, or NULL.
static char *after_signature(char *text)
{
    text += strspn(text, "\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, "\n");
    }
    return strnlen(text, 4) == 4 && alike(text, text + 4, "envi") ? text + 4 : NULL;
}

bool header_is_envi(const char *text, int64_t size)
{
    char start[4096];
    size = min64(size, sizeof start - 1);
    memcpy(start, text, (size_t)size);
    start[size] = '\0';
    tidy(start, size);
    return is_utf16(text, size) || after_signature(start);
}

// Returns the brace that closes the one at `open`, or NULL.
static char *closing_brace(char *open)
{
    int depth = 0;
    bool first_line = true;
    for (char *at = open; at; at = strpbrk(at + 1, "{}\n")) {
        first_line &= *at != '\n';
        depth += (*at == '{') - (*at == '}');
        // A stray brace in a one-line description must not swallow the keys below it.
        if (depth == 0 || (first_line && *at == '}' && strchr("\n", at[1 + strspn(at + 1, " ")])))
            return at;
    }
    return NULL;
}

static void record(Header *header, const char *key, const char *key_end, Entry entry)
{
    for (int i = 0; i < KEY_COUNT; i++) {
        Entry *known = &header->entries[i];
        if (!alike(key, key_end, key_names[i]))
            continue;
        if (!known->value)
            *known = entry;
        else if (!known->clash_line && !alike(entry.value, strchr(entry.value, '\0'), known->value))
            known->clash_line = entry.line;
    }
}

static int count_lines(const char *from, const char *to)
{
    int lines = 0;
    for (; from < to; from++)
        lines += *from == '\n';
    return lines;
}

// Takes one "key = value" off the text, and returns what follows it, or NULL.
static char *parse_entry(Header *header, char *key, int *line, Error *error)
{
    char *const key_end = key + strcspn(key, "=;\n");
    if (*key == '#' || *key_end != '=') {
        // "byte order: 1" must not pass for a header with no byte order.
        record(header, key, key + strcspn(key, ":{;-0123456789\n"), (Entry){"", *line, 0, true});
        return key + strcspn(key, "\n");
    }
    char *value = key_end + 1, *end = NULL, *next = NULL;
    char *const first = value + strspn(value, " \n");
    if (*first == '{') {
        end = closing_brace(first);
        if (!end) {
            error_set(error, STATUS_FILE, "%s:%d: the { after '%.*s' is never closed; add the missing }",
                      header->path, *line, (int)min64(key_end + 1 - key, 60), key);
            return NULL;
        }
        value = first + 1;
        next = end + 1;
    } else {
        end = value + strcspn(value, ";\n");
        next = end + strcspn(end, "\n");
        next += *next == '\n';
    }
    const int key_line = *line;
    *line += count_lines(key, next);
    while (end > value && strchr(" \n", end[-1]))
        end--;
    *end = '\0';
    record(header, key, key_end, (Entry){value + strspn(value, " \n"), key_line, 0, false});
    return next;
}

bool header_parse(const char *path, char *text, int64_t size, Header *header, Error *error)
{
    *header = (Header){.path = path};
    if (is_utf16(text, size))
        return FAIL(error, STATUS_FILE, "%s: the header is in UTF-16; save it as UTF-8", path);
    tidy(text, size);
    char *at = after_signature(text);
    if (!at)
        return FAIL(error, STATUS_FILE,
                    "%s: does not start with the word ENVI; add it, or for another format name the data file",
                    path);
    int line = 1 + count_lines(text, at);
    while (at && *at) {
        if (*at == '\n' || *at == ' ')
            line += *at++ == '\n';
        else
            at = parse_entry(header, at, &line, error);
    }
    return at != NULL;
}

bool header_value(const Header *header, Key key, const char **value, Error *error)
{
    const Entry *entry = &header->entries[key];
    *value = entry->value;
    if (entry->lacks_equals)
        return header_refuse(header, key, error, "has no = after it; add one");
    if (entry->clash_line)
        return header_refuse(header, key, error, "has another value on line %d; delete the wrong one",
                             entry->clash_line);
    return true;
}

bool header_refuse(const Header *header, Key key, Error *error, const char *format, ...)
{
    char text[MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = strchr(text, '\n'); at; at = strchr(at, '\n'))
        *at = ' ';
    const int line = header->entries[key].line;
    if (line)
        return FAIL(error, STATUS_FILE, "%s:%d: '%s' %s", header->path, line, key_names[key], text);
    return FAIL(error, STATUS_FILE, "%s: '%s' %s", header->path, key_names[key], text);
}
