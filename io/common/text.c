#include "io/common/text.h"

#include "base/redact.h"
#include "io/common/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ENVI_TEXT_BYTES = 1000, ENVI_ITEMS_PER_LINE = 4 };

void put_number(FILE *file, double value)
{
    char text[DECIMAL_BYTES];
    if (isnan(value))
        fputs("nan", file); // printf would show its sign
    else if (value == 0 && signbit(value))
        fputs("-0.0", file); // a reader may take "-0" for an integer
    else
        fwrite(text, 1, decimal_format(value, text), file);
}

void put_short_number(FILE *file, double value)
{
    char text[DECIMAL_BYTES];
    snprintf(text, sizeof text, "%.15g", value);
    if (value != 0 && strtod(text, NULL) == value)
        fputs(text, file);
    else
        put_number(file, value);
}

void put_json_number(FILE *file, double value)
{
    if (isfinite(value))
        put_number(file, value);
    else
        fputs("null", file);
}

void put_json_numbers(FILE *file, const double *values, int64_t count)
{
    putc('[', file);
    for (int64_t i = 0; i < count; i++) {
        if (i)
            putc(',', file);
        put_json_number(file, values[i]);
    }
    putc(']', file);
}

void put_json_matrix(FILE *file, const double *values, int64_t rows, int64_t columns)
{
    putc('[', file);
    for (int64_t row = 0; row < rows; row++) {
        if (row)
            putc(',', file);
        put_json_numbers(file, values + row * columns, columns);
    }
    putc(']', file);
}

typedef struct {
    uint32_t code;
    size_t bytes;
    bool valid;
} CodePoint;

// Decodes strict UTF-8. An invalid sequence takes one byte, and becomes U+FFFD.
static CodePoint next_character(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const CodePoint invalid = {0xfffd, 1, false};
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] < 0x80)
        return (CodePoint){at[0], 1, true};
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return invalid;
    const size_t bytes = 2U + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    uint32_t code = at[0] & (0x7fU >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (at[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[bytes] || code > 0x10ffff || surrogate ? invalid : (CodePoint){code, bytes, true};
}

// This includes all that Unicode counts as a line end.
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

void put_json_string(FILE *file, const char *text)
{
    char *redacted = redact_copy_to_show(&text);
    putc('"', file);
    while (*text) {
        const CodePoint next = next_character(text);
        if (next.code == '"' || next.code == '\\')
            fprintf(file, "\\%c", *text);
        else if (!next.valid || is_control(next.code) || next.code == '<')
            fprintf(file, "\\u%04" PRIx32, next.code);
        else
            fwrite(text, 1, next.bytes, file);
        text += next.bytes;
    }
    putc('"', file);
    free(redacted);
}

void put_json_strings(FILE *file, const char *const *texts, int64_t count)
{
    putc('[', file);
    for (int64_t i = 0; i < count; i++) {
        if (i)
            putc(',', file);
        put_json_string(file, texts[i]);
    }
    putc(']', file);
}

void put_json_text(FILE *file, const char *key, const char *text)
{
    fprintf(file, ",\"%s\":", key);
    if (text)
        put_json_string(file, text);
    else
        fputs("null", file);
}

void put_json_list(FILE *file, const char *key, const double *values, int64_t count)
{
    fprintf(file, ",\"%s\":", key);
    if (values)
        put_json_numbers(file, values, count);
    else
        fputs("null", file);
}

void put_json_bands(FILE *file, const char *key, const int64_t *bands, int64_t count, const bool *flags,
                    bool wanted)
{
    fprintf(file, ",\"%s\":[", key);
    for (int64_t i = 0, listed = 0; i < count; i++)
        if (!flags || flags[i] == wanted)
            fprintf(file, "%s%" PRId64, listed++ ? "," : "", bands[i] + 1);
    putc(']', file);
}

void put_envi_text(FILE *file, const char *text, const char *also_banned)
{
    char *redacted = redact_copy_to_show(&text);
    const char *const start = text;
    while (*text && text - start < ENVI_TEXT_BYTES) {
        const CodePoint next = next_character(text);
        if (!next.valid || is_control(next.code) || strchr("{}", *text) || strchr(also_banned, *text))
            putc('_', file);
        else
            fwrite(text, 1, next.bytes, file);
        text += next.bytes;
    }
    if (*text)
        fputs("...", file);
    free(redacted);
}

void put_xml_text(FILE *file, const char *text)
{
    while (*text) {
        const CodePoint next = next_character(text);
        if (!next.valid || is_control(next.code))
            putc('_', file);
        else if (strchr("<>&", *text))
            fprintf(file, "&#%d;", *text);
        else
            fwrite(text, 1, next.bytes, file);
        text += next.bytes;
    }
}

void put_envi_separator(FILE *file, int64_t index)
{
    if (index)
        fputs(index % ENVI_ITEMS_PER_LINE ? ", " : ",\n ", file);
}

void put_envi_numbers(FILE *file, const char *key, const double *numbers, int64_t count)
{
    fprintf(file, "%s = {", key);
    for (int64_t i = 0; i < count; i++) {
        put_envi_separator(file, i);
        put_short_number(file, numbers[i]);
    }
    fputs("}\n", file);
}

void put_envi_layout(FILE *file, int64_t samples, int64_t lines, int64_t bands, int data_type)
{
    fprintf(file,
            "ENVI\nsamples = %" PRId64 "\nlines = %" PRId64 "\nbands = %" PRId64 "\nheader offset = 0\n"
            "file type = ENVI %s\ndata type = %d\ninterleave = bsq\nbyte order = 0\n",
            samples, lines, bands,
            data_type == ENVI_UINT8 || data_type == ENVI_UINT16 ? "Classification" : "Standard", data_type);
}
