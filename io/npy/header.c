#include "io/npy/header.h"

#include <stdlib.h>
#include <string.h>

enum { PREAMBLE_BYTES = 12, MAX_TEXT_BYTES = 1 << 20 };

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n");
}

// Returns the text after `'key':` in a Python dictionary, or "".
static const char *find_value(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? skip_spaces(at + 1) : "";
}

static bool parse_shape(const char *text, ArrayShape *shape)
{
    if (*text != '(')
        return false;
    for (text = skip_spaces(text + 1); *text != ')'; shape->rank++) {
        if (*text < '0' || *text > '9' || shape->rank == MAX_AXES)
            return false;
        char *end = NULL;
        shape->sizes[shape->rank] = strtoll(text, &end, 10);
        text = skip_spaces(end + (*end == 'L')); // as Python 2 wrote long integers
        text = skip_spaces(text + (*text == ','));
    }
    return true;
}

// `text` is such as '<f4', with its quotes.
static bool parse_type(const char *text, NpyHeader *header)
{
    static const struct {
        const char *code;
        SampleType type;
        int64_t size;
    } types[] = {
        {"b1", TYPE_UINT8, 1},     {"u1", TYPE_UINT8, 1},   {"i1", TYPE_INT8, 1},    {"u2", TYPE_UINT16, 2},
        {"i2", TYPE_INT16, 2},     {"u4", TYPE_UINT32, 4},  {"i4", TYPE_INT32, 4},   {"u8", TYPE_UINT64, 8},
        {"i8", TYPE_INT64, 8},     {"f2", TYPE_FLOAT32, 2}, {"f4", TYPE_FLOAT32, 4}, {"f8", TYPE_FLOAT64, 8},
        {"f16", TYPE_FLOAT64, 16},
    };
    const char quote = *text;
    if (quote != '\'' && quote != '"')
        return false;
    header->big_endian = text[1] == '>';
    const char *code = text + 1 + strspn(text + 1, "<>|=");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const size_t length = strlen(types[i].code);
        if (strncmp(code, types[i].code, length) == 0 && code[length] == quote) {
            header->type = types[i].type;
            header->stored_size = types[i].size;
            return header->stored_size <= (int64_t)sizeof(long double);
        }
    }
    return false;
}

static bool parse(const char *path, const char *text, NpyHeader *header, Error *error)
{
    const char *type = find_value(text, "descr"), *order = find_value(text, "fortran_order");
    if (*type && !parse_type(type, header))
        return FAIL(error, STATUS_FILE, "%s: its dtype, %.*s, is not a real number; convert it with astype",
                    path, (int)min64((int64_t)strcspn(type, *type == '[' ? "]" : ","), 60), type);
    header->shape.column_major = strncmp(order, "True", 4) == 0;
    const bool ordered = header->shape.column_major || strncmp(order, "False", 5) == 0;
    if (!*type || !ordered || !parse_shape(find_value(text, "shape"), &header->shape))
        return FAIL(error, STATUS_FILE,
                    "%s: its .npy header is damaged, or has over %d axes; save the array again", path,
                    MAX_AXES);
    return true;
}

bool npy_read_header(const char *path, int64_t file_size, NpyHeader *header, Error *error)
{
    // The file starts with the magic string, two bytes of version, and the text's length in two bytes, or in
    // four from version 2.
    unsigned char preamble[PREAMBLE_BYTES];
    if (!file_read_once(path, 0, sizeof preamble, preamble, error))
        return false;
    const int version = preamble[6];
    if (version < 1 || version > 3)
        return FAIL(error, STATUS_FILE, "%s: is of .npy version %d, and hsicov reads 1 to 3; save it again",
                    path, version);
    const int64_t start = version == 1 ? 10 : 12;
    int64_t length = 0;
    for (int64_t i = start - 1; i >= 8; i--)
        length = length << 8 | preamble[i];
    *header = (NpyHeader){.offset = start + length};
    if (length > MAX_TEXT_BYTES || header->offset > file_size)
        return FAIL(error, STATUS_FILE, "%s: its .npy header is damaged or cut short; copy the file again",
                    path);
    Arena scratch = {0};
    char *text = arena_alloc(&scratch, length + 1, 1, error);
    const bool loaded = text && file_read_once(path, start, length, text, error);
    const bool ok = loaded && parse(path, text, header, error);
    arena_free(&scratch);
    return ok;
}
