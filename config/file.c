// Reads settings from a .cfg file.
#include "base/c_locale.h"
#include "config/guard.h"
#include "config/names.h"
#include "config/text.h"
#include "config/values.h"

#include <libconfig.h>
#include <string.h>

enum { MAX_INCLUDES = 32 };

// Shared by a file and those that it includes.
typedef struct {
    Options *options;
    bool seen[MAX_OPTIONS];
    int includes;
    Arena scratch;
    Error *error;
} ConfigReader;

static bool read_file(ConfigReader *reader, const char *path);

// Returns item `index` of a list, or the setting's only value, as it would be typed after a flag.
static const char *item_text(ConfigReader *reader, const config_setting_t *setting, int index)
{
    if (config_setting_is_list(setting))
        setting = config_setting_get_elem(setting, (unsigned)index);
    if (config_setting_is_number(setting))
        return arena_format(&reader->scratch, reader->error, NUMBER_FORMAT,
                            config_setting_get_float(setting));
    if (config_setting_type(setting) == CONFIG_TYPE_BOOL)
        return config_setting_get_bool(setting) ? "true" : "false";
    return config_setting_get_string(setting);
}

static const char *join(const Paths *items, const char *separator, Arena *arena, Error *error)
{
    int64_t size = 1;
    for (int64_t i = 0; i < items->count; i++)
        size += (int64_t)strlen(items->items[i]) + 1;
    char *text = arena_alloc(arena, size, 1, error), *end = text;
    for (int64_t i = 0; text && i < items->count; i++)
        end += sprintf(end, "%s%s", i ? separator : "", items->items[i]);
    return text;
}

static bool assign(ConfigReader *reader, const char *file, const config_setting_t *setting,
                   const Option *option, const char *origin)
{
    const int count = config_setting_is_list(setting) ? config_setting_length(setting) : 1;
    Paths items = {0};
    for (int i = 0; i < count; i++) {
        const char *text = item_text(reader, setting, i);
        if (text && (option->kind == KIND_PATH || option->kind == KIND_PATHS))
            text = path_beside(file, text, &reader->scratch, reader->error);
        if (!text || !paths_add(&items, text, &reader->scratch, reader->error))
            return false;
    }
    const bool is_pair = option->kind == KIND_RANGE && count == 2;
    if (is_pair || option->kind == KIND_NODATA || option->kind == KIND_BANDS ||
        option->kind == KIND_WAVELENGTHS || option->kind == KIND_WINDOWS) {
        const char *text = join(&items, is_pair ? "-" : ",", &reader->scratch, reader->error);
        return text && option_assign(reader->options, option, text, origin, reader->error);
    }
    if (count != 1 && option->kind != KIND_PATHS)
        return FAIL(reader->error, STATUS_OPTIONS, "this is a list of %d values; give one", count);
    if (option->replaces)
        *(Paths *)option_field(reader->options, option) = (Paths){0};
    for (int i = 0; i < count; i++)
        if (!option_assign(reader->options, option, items.items[i], origin, reader->error))
            return false;
    return true;
}

static bool apply(ConfigReader *reader, const char *file, const config_setting_t *setting, const char *origin)
{
    Error *error = reader->error;
    const char *key = config_setting_name(setting);
    if (*key == INCLUDE_MARK) {
        if (++reader->includes > MAX_INCLUDES)
            return FAIL(error, STATUS_OPTIONS, "more than %d files are included; does one include itself?",
                        MAX_INCLUDES);
        const char *path = path_beside(file, config_setting_get_string(setting), &reader->scratch, error);
        return path && read_file(reader, path);
    }
    const Option *option = option_named(key);
    if (!option)
        return FAIL(error, STATUS_OPTIONS, "unknown key %.200s; %s", key, suggest_key(key, true).text);
    if (option->flag_only)
        return FAIL(error, STATUS_OPTIONS, "%s is not a key; %s", key,
                    option->kind == KIND_CONFIG ? "write @include \"FILE\"" : "give it as a flag");
    if (reader->seen[option_row(option)])
        return FAIL(error, STATUS_OPTIONS, "%s is set twice; keep one", key);
    reader->seen[option_row(option)] = true;
    const bool assigned = assign(reader, file, setting, option, origin);
    if (!assigned)
        error_prefix(error, "%s", key);
    return assigned;
}

static bool read_file(ConfigReader *reader, const char *path)
{
    Error *error = reader->error;
    const char *source = text_read_file(path, NULL, &reader->scratch, error);
    const char *text = source ? guard_config(source, path, &reader->scratch, error) : NULL;
    if (!text)
        return false;
    config_t config;
    config_init(&config);
    config_set_auto_convert(&config, true);
    const locale_t locale = uselocale(NULL);
    bool ok = config_read_string(&config, text);
    uselocale(locale); // libconfig has switched the thread to the global locale
    const char *why = config_error_text(&config);
    if (!ok)
        error_set(error, STATUS_OPTIONS, "%s:%d: %s", path, config_error_line(&config),
                  why && strstr(why, "duplicate") ? "this key is set twice; keep one" : SYNTAX_ERROR);
    const config_setting_t *root = config_root_setting(&config);
    for (int i = 0; ok && i < config_setting_length(root); i++) {
        const config_setting_t *setting = config_setting_get_elem(root, (unsigned)i);
        const char *origin =
            arena_format(&reader->options->arena, error, "%s:%u", path, config_setting_source_line(setting));
        ok = origin && apply(reader, path, setting, origin);
        if (origin && !ok)
            error_prefix(error, "%s", origin);
    }
    config_destroy(&config);
    return ok;
}

bool options_read_config(Options *options, const char *path, Error *error)
{
    Options changed = *options;
    ConfigReader reader = {.options = &changed, .error = error};
    const locale_t host = c_locale_enter();
    const bool ok =
        option_assign(&changed, option_named("config"), path, NULL, error) && read_file(&reader, path);
    c_locale_leave(host);
    arena_free(&reader.scratch);
    options->arena = changed.arena;
    if (ok)
        *options = changed;
    return ok;
}
