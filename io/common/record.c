#include "io/common/record.h"

#include "base/redact.h"
#include "io/common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void record_put_json(FILE *file, const RunRecord *record)
{
    fprintf(file, ",\"version\":\"" HSICOV_VERSION "\",\"command\":\"%s\",\"settings\":{", record->command);
    for (int64_t i = 0; i < record->setting_count; i++) {
        const RecordedSetting *setting = &record->settings[i];
        fprintf(file, "%s\"%s\":", i ? "," : "", setting->key);
        if (setting->is_list)
            put_json_strings(file, setting->values.items, setting->values.count);
        else if (setting->is_bare)
            fputs(setting->values.items[0], file);
        else
            put_json_string(file, setting->values.items[0]);
    }
    fputs("},\"warnings\":", file);
    put_json_strings(file, record->warnings.items, record->warnings.count);
}

// Each item of a list has a key of its own, as any separator could be in a path. `number` is 0 for no list.
static bool add_key(Paths *keys, const char *name, int64_t number, const char *value, Arena *arena,
                    Error *error)
{
    char *redacted = redact_copy_to_show(&value);
    const char *key = number ? arena_format(arena, error, "hsicov_%s_%" PRId64 "=%s", name, number, value)
                             : arena_format(arena, error, "hsicov_%s=%s", name, value);
    free(redacted);
    return key && paths_add(keys, key, arena, error);
}

bool record_list_keys(const RunRecord *record, Paths *keys, Arena *arena, Error *error)
{
    *keys = (Paths){0};
    bool ok = add_key(keys, "version", 0, HSICOV_VERSION, arena, error) &&
              add_key(keys, "command", 0, record->command, arena, error);
    for (int64_t i = 0; i < record->setting_count; i++) {
        const RecordedSetting *setting = &record->settings[i];
        for (int64_t j = 0; ok && j < setting->values.count; j++)
            ok = add_key(keys, setting->key, setting->is_list ? j + 1 : 0, setting->values.items[j], arena,
                         error);
    }
    for (int64_t i = 0; ok && i < record->warnings.count; i++)
        ok = add_key(keys, "warning", i + 1, record->warnings.items[i], arena, error);
    return ok;
}

void record_put_envi(FILE *header, Paths keys)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyz0123456789+-.";
    for (int64_t i = 0; i < keys.count; i++) {
        const char *at = keys.items[i];
        for (; *at != '='; at++)
            putc(*at == '_' ? ' ' : *at, header);
        const char *value = at + 1;
        const bool is_word = *value && !value[strspn(value, plain)];
        fputs(is_word ? " = " : " = {", header);
        put_envi_text(header, value, "");
        fputs(is_word ? "\n" : "}\n", header);
    }
}
