// Writes settings as a .cfg file. libconfig's own writer would round reals to ten digits.
#include "base/c_locale.h"
#include "base/redact.h"
#include "config/names.h"
#include "config/text.h"
#include "config/values.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_escaped(const char *text, FILE *stream)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at == 0x7f)
            fprintf(stream, "\\x%02X", *at);
        else
            fprintf(stream, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
}

// Paths are made absolute, so that the file may be saved anywhere.
static void print_path(const char *path, const char *folder, FILE *stream)
{
    if (path_is_relative(path)) {
        print_escaped(folder, stream);
        fputs(strcmp(folder, "/") == 0 ? "" : "/", stream);
    }
    char *redacted = redact_copy(&path);
    print_escaped(path, stream);
    free(redacted);
}

static void print_paths(const Paths *paths, const char *folder, FILE *stream)
{
    fputs(paths->count == 1 ? "\"" : "[\n    \"", stream);
    for (int64_t i = 0; i < paths->count; i++) {
        fputs(i ? "\",\n    \"" : "", stream);
        print_path(paths->items[i], folder, stream);
    }
    fputs(paths->count == 1 ? "\"" : "\"\n]", stream);
}

// Prints as few digits as read back to the same number.
static void print_real(long double number, bool is_double, FILE *stream)
{
    char text[64];
    for (int digits = DBL_DIG; digits <= LDBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, number);
        if ((is_double ? strtod(text, NULL) : strtold(text, NULL)) == number)
            break;
    }
    fputs(text, stream);
}

static void print_size(int64_t bytes, FILE *stream)
{
    int unit = 0;
    while (unit < 3 && bytes % (INT64_C(1) << (10 * unit + 20)) == 0)
        unit++;
    print_real((long double)bytes / (long double)(INT64_C(1) << (10 * unit + 10)), false, stream);
    fputc("KMGT"[unit], stream);
}

static void print_range(const Range *range, FILE *stream)
{
    if (!range->first)
        fputs("all", stream);
    else if (range->first == range->last)
        fprintf(stream, "%" PRId64, range->first);
    else
        fprintf(stream, "%" PRId64 "-%" PRId64, range->first, range->last);
}

static void print_bands(const BandChoice *bands, FILE *stream)
{
    if (bands->good || bands->all)
        fputs(bands->good ? "good" : "all", stream);
    else if (!bands->count)
        fputs("auto", stream);
    for (int64_t i = 0; i < bands->count; i++) {
        fputs(i ? "," : "", stream);
        print_range(&bands->ranges[i], stream);
    }
}

static void print_wavelengths(const WavelengthChoice *wavelengths, FILE *stream)
{
    fputs(wavelengths->count ? "" : "all", stream);
    for (int64_t i = 0; i < wavelengths->count; i++) {
        fputs(i ? "," : "", stream);
        print_real(wavelengths->intervals[i].low, true, stream);
        fputc('-', stream);
        print_real(wavelengths->intervals[i].high, true, stream);
    }
}

static void print_device(const DeviceChoice *device, FILE *stream)
{
    fputs(device_names[device->kind], stream);
    for (int i = 0; i < device->gpu_count; i++)
        fprintf(stream, "%c%d", i ? ',' : ':', device->gpus[i]);
}

static void print_nodata(const NodataChoice *nodata, FILE *stream)
{
    if (nodata->kind != NODATA_VALUE)
        fputs(nodata->kind == NODATA_NONE ? "none" : "header", stream);
    else if (!nodata->fill.count)
        fputs("nan", stream);
    for (int i = 0; i < nodata->fill.count; i++) {
        fputs(i || nodata->kind == NODATA_FROM_HEADER ? "," : "", stream);
        print_real(nodata->fill.values[i], false, stream);
    }
    if (nodata->complete && nodata->kind != NODATA_NONE)
        fputs(",none", stream);
}

void option_print(const Option *option, const void *value, const char *folder, FILE *stream)
{
    switch (option->kind) {
    case KIND_SWITCH:
        fputs(*(const bool *)value ? "true" : "false", stream);
        break;
    case KIND_TOGGLE:
        fprintf(stream, *(const Toggle *)value == TOGGLE_AUTO ? "\"%s\"" : "%s",
                toggle_names[*(const Toggle *)value]);
        break;
    case KIND_WORD:
        fputs(option->words[*(const int *)value], stream);
        break;
    case KIND_INTEGER:
        fprintf(stream, "%" PRId64, *(const int64_t *)value);
        break;
    case KIND_REAL:
        if (option->takes_auto && *(const double *)value == SHRINKAGE_AUTO)
            fputs("\"auto\"", stream);
        else
            print_real(*(const double *)value, true, stream);
        break;
    case KIND_SIZE:
        print_size(*(const int64_t *)value, stream);
        break;
    case KIND_TEXT:
        print_escaped(*(const char *const *)value, stream);
        break;
    case KIND_PATH:
    case KIND_CONFIG:
        print_path(*(const char *const *)value, folder, stream);
        break;
    case KIND_PATHS:
        print_paths(value, folder, stream);
        break;
    case KIND_RANGE:
        print_range(value, stream);
        break;
    case KIND_BANDS:
        print_bands(value, stream);
        break;
    case KIND_WAVELENGTHS:
        print_wavelengths(value, stream);
        break;
    case KIND_DEVICE:
        print_device(value, stream);
        break;
    case KIND_NODATA:
        print_nodata(value, stream);
        break;
    case KIND_BOUND:
        print_real(((const Bound *)value)->value, false, stream);
        break;
    case KIND_WINDOWS:
        fprintf(stream, "%" PRId64 ",%" PRId64, ((const LocalWindows *)value)->inner,
                ((const LocalWindows *)value)->outer);
        break;
    case KIND_SHARD:
        fprintf(stream, "%" PRId64 "/%" PRId64, ((const Shard *)value)->index, ((const Shard *)value)->count);
        break;
    }
}

// Defaults are written as comments, because a command refuses a key that it has no use for.
static void print_setting(const Options *options, const Option *option, const char *folder, FILE *stream)
{
    const bool given = options->given[option_row(option)];
    if (option->flag_only || (!given && !option->initial && !option_is_switch(option)))
        return;
    const bool bare = option_is_switch(option) || option->kind == KIND_INTEGER || option->kind == KIND_REAL ||
                      option->kind == KIND_PATHS;
    fprintf(stream, "%s%s = %s", given ? "" : "# ", spell_key(option).text, bare ? "" : "\"");
    option_print(option, option_value(options, option), folder, stream);
    fputs(bare ? ";\n" : "\";\n", stream);
}

bool options_write_config(const Options *options, FILE *stream, Error *error)
{
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return FAIL(error, STATUS_FILE, "the current folder has no path: %s; change to another",
                    strerror(errno));
    const locale_t host = c_locale_enter();
    fputs("# Settings for hsicov -c FILE. Those that are comments show a default.\n", stream);
    for (const Option *option = option_table; option->name; option++)
        print_setting(options, option, folder, stream);
    c_locale_leave(host);
    free(folder);
    if (fflush(stream) || ferror(stream))
        return FAIL(error, STATUS_FILE, "the settings cannot be written: %s", strerror(errno));
    return true;
}
