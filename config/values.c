#include "config/values.h"

#include "base/c_locale.h"
#include "config/names.h"
#include "core/cube.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(error, text, why) FAIL(error, STATUS_OPTIONS, "\"%.200s\" " why, text)

// Each take_ function moves past what it matched, and the blanks around it.

static bool take_char(const char **at, char c)
{
    *at += strspn(*at, " \t");
    if (**at != c)
        return false;
    *at += 1 + strspn(*at + 1, " \t");
    return true;
}

static bool take_word(const char **at, const char *word)
{
    *at += strspn(*at, " \t");
    if (strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    *at += strspn(*at, " \t");
    return true;
}

static bool take_number(const char **at, long double *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtold(*at, &end);
    const bool found = end != *at && !errno;
    *at = end + strspn(end, " \t");
    return found;
}

// Uses strtod, as a long double rounded to double could miss the cube's wavelength that has the same digits.
static bool take_double(const char **at, double *number)
{
    *number = strtod(*at, NULL);
    return take_number(at, &(long double){0}) && isfinite(*number);
}

// Takes digits only, so that 1.200 and 1--5 are refused.
static bool take_count(const char **at, int64_t low, int64_t *count)
{
    *at += strspn(*at, " \t");
    if (**at < '0' || **at > '9')
        return false;
    char *end = NULL;
    *count = strtoll(*at, &end, 10);
    *at = end + strspn(end, " \t");
    return *count >= low && *count <= MAX_SIDE;
}

static bool take_range(const char **at, Range *range)
{
    if (!take_count(at, 1, &range->first))
        return false;
    range->last = range->first;
    return !take_char(at, '-') || take_count(at, range->first, &range->last);
}

static bool take_interval(const char **at, Interval *interval)
{
    if (!take_double(at, &interval->low) || !take_char(at, '-') || !take_double(at, &interval->high))
        return false;
    return !signbit(interval->low) && !signbit(interval->high) && interval->low <= interval->high;
}

static int64_t count_items(const char *text)
{
    int64_t count = 1;
    for (; *text; text++)
        count += *text == ',';
    return count;
}

static bool parse_word(const char *text, const char *const *words, int *place, Error *error)
{
    for (int i = 0; words[i]; i++)
        if (same_name(text, words[i])) {
            *place = i;
            return true;
        }
    const char *near = nearest_word(text, words);
    if (!near)
        return FAIL(error, STATUS_OPTIONS, "\"%.200s\" is not one of %s", text,
                    spell_words(words, ", ").text);
    return FAIL(error, STATUS_OPTIONS, "\"%.200s\" is not one of %s; did you mean %s?", text,
                spell_words(words, ", ").text, near);
}

static bool parse_switch(const char *text, bool *on, Error *error)
{
    static const char *const words[] = {"false", "true", NULL};
    int place = same_name(text, "1");
    if (!place && !same_name(text, "0") && !parse_word(text, words, &place, error))
        return false;
    *on = place;
    return true;
}

static bool parse_toggle(const char *text, Toggle *toggle, Error *error)
{
    const bool automatic = same_name(text, toggle_names[TOGGLE_AUTO]);
    bool on = false;
    if (!automatic && !parse_switch(text, &on, error))
        return false;
    *toggle = on ? TOGGLE_ON : TOGGLE_OFF;
    if (automatic)
        *toggle = TOGGLE_AUTO;
    return true;
}

static bool parse_number(const char *text, const Option *option, void *field, Error *error)
{
    if (option->takes_auto && same_name(text, "auto")) {
        *(double *)field = SHRINKAGE_AUTO;
        return true;
    }
    const bool whole = option->kind == KIND_INTEGER;
    const char *at = text;
    double value = 0;
    const bool found = take_double(&at, &value) && !*at;
    if (!found || !(value >= option->low && value <= option->high) || (whole && value != floor(value)))
        return FAIL(error, STATUS_OPTIONS, "\"%.200s\" will not do; give a %snumber from %.10g to %.10g",
                    text, whole ? "whole " : "", option->low, option->high);
    if (whole)
        *(int64_t *)field = (int64_t)value;
    else
        *(double *)field = value;
    return true;
}

static bool parse_size(const char *text, int64_t *bytes, Error *error)
{
    static const char units[] = "KkMmGgTt";
    const char *at = text;
    long double number = 0;
    const char *unit = take_number(&at, &number) && *at ? strchr(units, *at) : NULL;
    if (!unit || (at[1] && !same_name(at + 1, "b") && !same_name(at + 1, "ib")))
        return REFUSE(error, text, "is not a size; give a number and a unit, such as 64M, 1.5G or 2GiB");
    number = ldexpl(number, 10 * (int)((unit - units) / 2 + 1));
    if (!(number >= 1 && number <= 0x1p50L))
        return REFUSE(error, text, "is out of range; give a size above 0 and up to 1024T");
    *bytes = (int64_t)number;
    return true;
}

static bool parse_range(const char *text, Range *field, Error *error)
{
    const char *at = text;
    Range range = {0};
    if (!same_name(text, "all") && (!take_range(&at, &range) || *at))
        return REFUSE(error, text, "is not a range; give FIRST-LAST, counted from 1, such as 1-500");
    *field = range;
    return true;
}

static bool parse_bands(const char *text, BandChoice *field, Arena *arena, Error *error)
{
    if (same_name(text, "auto") || same_name(text, "all") || same_name(text, "good")) {
        *field = (BandChoice){.good = same_name(text, "good"), .all = same_name(text, "all")};
        return true;
    }
    const int64_t count = count_items(text);
    Range *ranges = arena_alloc(arena, count, sizeof *ranges, error);
    if (!ranges)
        return false;
    const char *at = text;
    for (int64_t i = 0; i < count; i++)
        if (!take_range(&at, &ranges[i]) || (*at && !take_char(&at, ',')))
            return REFUSE(
                error, text,
                "is not a list of bands; give good, all, or numbers and rising ranges counted from 1, "
                "such as 1-100,120");
    *field = (BandChoice){.ranges = ranges, .count = count};
    return true;
}

static bool parse_wavelengths(const char *text, WavelengthChoice *field, Arena *arena, Error *error)
{
    const int64_t count = same_name(text, "all") ? 0 : count_items(text);
    Interval *intervals = arena_alloc(arena, count, sizeof *intervals, error);
    if (!intervals)
        return false;
    const char *at = text;
    for (int64_t i = 0; i < count; i++)
        if (!take_interval(&at, &intervals[i]) || (*at && !take_char(&at, ',')))
            return REFUSE(error, text,
                          "is not a list of wavelength ranges; give all, or rising ranges in nm, such as "
                          "400-1340,1450-1780");
    *field = (WavelengthChoice){.intervals = count ? intervals : NULL, .count = count};
    return true;
}

static bool parse_device(const char *text, DeviceChoice *field, Error *error)
{
    if (strncasecmp(text, "gpu:", 4) != 0 || same_name(text, "gpu:all")) {
        int place = 0;
        if (!parse_word(text, device_names, &place, error))
            return false;
        *field = (DeviceChoice){.kind = (unsigned)place};
        return true;
    }
    DeviceChoice device = {.kind = DEVICE_GPU};
    const char *at = text + 4;
    for (int64_t left = count_items(at), number = 0; left; left--) {
        if (device.gpu_count == MAX_GPUS || !take_count(&at, 0, &number) || (*at && !take_char(&at, ',')))
            return FAIL(error, STATUS_OPTIONS,
                        "\"%.200s\" is not a list of GPUs; give gpu:all, or up to %d numbers as in gpu:0,1",
                        text, MAX_GPUS);
        device.gpus[device.gpu_count++] = (int)number;
    }
    *field = device;
    return true;
}

static bool parse_nodata(const char *text, NodataChoice *field, Error *error)
{
    NodataChoice choice = {.kind = same_name(text, "none") ? NODATA_NONE : NODATA_VALUE};
    const char *at = text;
    for (int64_t left = count_items(text); left; left--) {
        long double number = NAN;
        const bool header = take_word(&at, "header"), none = !header && take_word(&at, "none");
        if (header)
            choice.kind = NODATA_FROM_HEADER;
        choice.complete |= none;
        if ((!header && !none && !take_number(&at, &number)) || (*at && !take_char(&at, ',')))
            return REFUSE(
                error, text,
                "is not a number; give one such as -9999, a list such as -9999,32767, none or header");
        if (!fill_values_add(&choice.fill, number))
            return FAIL(error, STATUS_OPTIONS,
                        "\"%.200s\" has over %d values; give ⟦--valid-min⟧ or ⟦--valid-max⟧", text,
                        MAX_FILL_VALUES);
    }
    *field = choice;
    return true;
}

static bool parse_bound(const char *text, Bound *field, Error *error)
{
    const char *at = text;
    long double number = 0;
    if (!take_number(&at, &number) || *at || isnan(number))
        return REFUSE(error, text, "is not a number; give one in the cube's stored units");
    *field = (Bound){true, number};
    return true;
}

static bool parse_windows(const char *text, LocalWindows *field, Error *error)
{
    const char *at = text;
    LocalWindows sizes = {0};
    const bool pair =
        take_count(&at, 1, &sizes.inner) && take_char(&at, ',') && take_count(&at, 1, &sizes.outer);
    const bool odd = sizes.inner % 2 && sizes.outer % 2;
    if (!pair || *at || !odd || sizes.inner >= sizes.outer || sizes.outer > MAX_LOCAL_WINDOW)
        return REFUSE(
            error, text,
            "is not a pair of windows; give two odd sizes up to 255, the inner first, such as 5,21");
    *field = sizes;
    return true;
}

static bool parse_shard(const char *text, Shard *field, Error *error)
{
    const char *at = text;
    Shard shard = {0};
    if (!take_count(&at, 1, &shard.index) || !take_char(&at, '/') ||
        !take_count(&at, shard.index, &shard.count) || *at)
        return REFUSE(error, text, "is not a shard; give I/N with I from 1 to N, such as 1/8");
    *field = shard;
    return true;
}

static bool parse(const char *text, const Option *option, void *field, Arena *arena, Error *error)
{
    switch (option->kind) {
    case KIND_SWITCH:
        return parse_switch(text, field, error);
    case KIND_TOGGLE:
        return parse_toggle(text, field, error);
    case KIND_WORD:
        return parse_word(text, option->words, field, error);
    case KIND_INTEGER:
    case KIND_REAL:
        return parse_number(text, option, field, error);
    case KIND_SIZE:
        return parse_size(text, field, error);
    case KIND_RANGE:
        return parse_range(text, field, error);
    case KIND_BANDS:
        return parse_bands(text, field, arena, error);
    case KIND_WAVELENGTHS:
        return parse_wavelengths(text, field, arena, error);
    case KIND_DEVICE:
        return parse_device(text, field, error);
    case KIND_NODATA:
        return parse_nodata(text, field, error);
    case KIND_BOUND:
        return parse_bound(text, field, error);
    case KIND_WINDOWS:
        return parse_windows(text, field, error);
    case KIND_SHARD:
        return parse_shard(text, field, error);
    case KIND_TEXT:
    case KIND_PATH:
    case KIND_PATHS:
    case KIND_CONFIG:
        break;
    }
    const char *copy = arena_format(arena, error, "%s", text);
    if (copy && option->kind == KIND_PATHS)
        return paths_add(field, copy, arena, error);
    if (copy)
        *(const char **)field = copy;
    return copy;
}

bool option_assign(Options *options, const Option *option, const char *text, const char *origin, Error *error)
{
    if (!*text)
        return FAIL(error, STATUS_OPTIONS, "the value is empty; give one, or leave the option out");
    const locale_t host = c_locale_enter();
    const bool parsed = parse(text, option, option_field(options, option), &options->arena, error);
    c_locale_leave(host);
    if (parsed) {
        options->given[option_row(option)] = true;
        options->origins[option_row(option)] = origin;
    }
    return parsed;
}
