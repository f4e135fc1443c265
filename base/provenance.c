#include "base/provenance.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char *end_of_warnings(const Provenance *provenance)
{
    return provenance->warnings + provenance->mark.bytes;
}

void provenance_add_warning(Provenance *provenance, const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char plain[MESSAGE_BYTES];
    snprintf(plain, sizeof plain, "%s", text);
    terms_extract(plain);
    const size_t size = strlen(plain) + 1;
    pthread_mutex_lock(&lock);
    const char *known = provenance->warnings;
    while (known < end_of_warnings(provenance) && strcmp(known, plain) != 0)
        known += strlen(known) + 1;
    const bool is_new = known == end_of_warnings(provenance);
    if (is_new && provenance->mark.bytes + size > sizeof provenance->warnings) {
        provenance->mark.left_out++;
    } else if (is_new) {
        memcpy(provenance->warnings + provenance->mark.bytes, plain, size);
        provenance->mark.bytes += size;
    }
    pthread_mutex_unlock(&lock);
}

bool provenance_record(const Provenance *provenance, RunRecord *record, Arena *arena, Error *error)
{
    *record = (RunRecord){.command = ""};
    if (!provenance)
        return true;
    for (const char *text = provenance->warnings; text < end_of_warnings(provenance);
         text += strlen(text) + 1)
        if (!paths_add(&record->warnings, text, arena, error))
            return false;
    if (provenance->mark.left_out) {
        const char *rest = arena_format(arena, error, "and %" PRId64 " more", provenance->mark.left_out);
        if (!rest || !paths_add(&record->warnings, rest, arena, error))
            return false;
    }
    return !provenance->record_settings ||
           provenance->record_settings(provenance->user, record, arena, error);
}
