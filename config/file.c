#include "config/file.h"

#include "config/names.h"
#include "config/text.h"
#include "config/tidy.h"
#include "config/values.h"

#include <libconfig.h>
#include <locale.h>
#include <string.h>

enum { MAX_INCLUDES = 32 };

// Shared by a file and those that it includes.
typedef struct {
    Options *options;
    uint64_t seen; // a bit for each row
    int includes;
    Arena scratch;
    Error *error;
} Reading;

typedef struct {
    const char *path;
    Tidy tidy;
} File;

static bool read_file(Reading *reading, const char *path);

// A single value counts as a list of one.
static int item_count(const config_setting_t *setting)
{
    return config_setting_is_aggregate(setting) ? config_setting_length(setting) : 1;
}

static const char *item(const File *file, const config_setting_t *setting, int index)
{
    const bool list = config_setting_is_aggregate(setting);
    return file->tidy.values
        .items[list ? config_setting_get_int_elem(setting, index) : config_setting_get_int(setting)];
}

static const char *join_items(Reading *reading, const File *file, const config_setting_t *setting,
                              const char *separator)
{
    int64_t size = 1;
    for (int i = 0; i < item_count(setting); i++)
        size += (int64_t)(strlen(item(file, setting, i)) + strlen(separator));
    char *text = arena_alloc(&reading->scratch, size, 1, reading->error), *end = text;
    for (int i = 0; text && i < item_count(setting); i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), item(file, setting, i));
    return text;
}

static bool assign(Reading *reading, const File *file, const config_setting_t *setting, const Option *option,
                   const char *origin)
{
    const int count = item_count(setting);
    const bool takes_list = option->kind == KIND_BANDS || option->kind == KIND_WAVELENGTHS;
    const bool is_pair = option->kind == KIND_RANGE && count == 2;
    if (takes_list || is_pair) {
        const char *text = join_items(reading, file, setting, is_pair ? "-" : ",");
        return text && option_assign(reading->options, option, text, origin, reading->error);
    }
    if (count != 1 && option->kind != KIND_PATHS)
        return FAIL(reading->error, STATUS_OPTIONS, "this is a list of %d values; give one", count);
    for (int i = 0; i < count; i++) {
        const char *text = item(file, setting, i);
        if (option->kind == KIND_PATH || option->kind == KIND_PATHS)
            text = path_beside(file->path, text, &reading->scratch, reading->error);
        if (!text || !option_assign(reading->options, option, text, origin, reading->error))
            return false;
    }
    return true;
}

static bool include(Reading *reading, const File *file, const config_setting_t *setting)
{
    if (++reading->includes > MAX_INCLUDES)
        return FAIL(reading->error, STATUS_OPTIONS,
                    "more than %d files are included; does one include itself?", MAX_INCLUDES);
    const char *path = path_beside(file->path, item(file, setting, 0), &reading->scratch, reading->error);
    return path && read_file(reading, path);
}

static bool apply(Reading *reading, const File *file, const config_setting_t *setting, const char *origin)
{
    const char *key = config_setting_name(setting);
    if (*key == INCLUDE_MARK)
        return include(reading, file, setting);
    const Option *option = option_named(key);
    if (!option)
        return FAIL(reading->error, STATUS_OPTIONS, "unknown key %.200s; did you mean %s?", key,
                    spell_key(nearest_option(key, true)).text);
    if (option->flag_only)
        return FAIL(reading->error, STATUS_OPTIONS, "%s is not a key; %s", key,
                    option->kind == KIND_CONFIG ? "write @include \"FILE\"" : "give it as a flag");
    if (reading->seen & option_bit(option))
        return FAIL(reading->error, STATUS_OPTIONS, "%s is set twice; keep one", key);
    reading->seen |= option_bit(option);
    const bool assigned = assign(reading, file, setting, option, origin);
    if (!assigned)
        error_prefix(reading->error, "%s", key);
    return assigned;
}

static bool parse(const File *file, config_t *config, Error *error)
{
    // libconfig leaves the thread in the global locale, whichever it had.
    const locale_t host = uselocale(NULL);
    const bool parsed = config_read_string(config, file->tidy.text);
    uselocale(host);
    if (parsed)
        return true;
    const char *why = config_error_text(config);
    return FAIL(error, STATUS_OPTIONS, "%s:%d: %s", file->path, config_error_line(config),
                why && strstr(why, "duplicate")
                    ? "this key is set twice; keep one"
                    : "syntax error at or before this line; write each setting as key = value;");
}

static bool read_file(Reading *reading, const char *path)
{
    File file = {.path = path};
    const char *source = text_read_file(path, &reading->scratch, reading->error);
    if (!source || !tidy_config(source, path, &file.tidy, &reading->scratch, reading->error))
        return false;
    config_t config;
    config_init(&config);
    bool ok = parse(&file, &config, reading->error);
    const config_setting_t *root = config_root_setting(&config);
    for (int i = 0; ok && i < config_setting_length(root); i++) {
        const config_setting_t *setting = config_setting_get_elem(root, (unsigned)i);
        const char *origin = arena_format(&reading->options->arena, reading->error, "%s:%u", path,
                                          config_setting_source_line(setting));
        ok = origin && apply(reading, &file, setting, origin);
        if (origin && !ok)
            error_prefix(reading->error, "%s", origin);
    }
    config_destroy(&config);
    return ok;
}

bool options_read_config(Options *options, const char *path, Error *error)
{
    Options changed = *options;
    Reading reading = {.options = &changed, .error = error};
    const bool ok =
        option_assign(&changed, option_named("config"), path, NULL, error) && read_file(&reading, path);
    arena_free(&reading.scratch);
    options->arena = changed.arena;
    if (ok)
        *options = changed;
    return ok;
}
