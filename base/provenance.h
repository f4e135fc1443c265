// What the outputs record of the run that made them: its settings and its warnings.
#pragma once

#include "base/paths.h"

typedef struct {
    const char *key; // as in a .cfg file
    Paths values;    // as they would be typed
    bool is_list;
    bool is_bare; // a number, true or false
} RecordedSetting;

typedef struct {
    const char *command;
    RecordedSetting *settings; // those that differ from the defaults
    int64_t setting_count;
    Paths warnings;
} RunRecord;

// Fills in the command and the settings. Only the client knows them by name.
typedef bool SettingsRecorder(void *user, RunRecord *record, Arena *arena, Error *error);

// How many warnings have been kept. Restoring an earlier mark forgets those that were given since.
typedef struct {
    size_t bytes;
    int64_t left_out; // for lack of room
} WarningMark;

// Start from `Provenance provenance = {0}`.
typedef struct Provenance {
    SettingsRecorder *record_settings; // may be NULL
    void *user;
    WarningMark mark;
    char warnings[4 * MESSAGE_BYTES]; // one after another, each with its NUL
} Provenance;

// Keeps a warning, unless it has been given before. Any thread may call it.
void provenance_add_warning(Provenance *provenance, const char *text);

// Makes the record. The settings are put into words only now, as most calls of the library write no file. A
// NULL `provenance` gives an empty record.
bool provenance_record(const Provenance *provenance, RunRecord *record, Arena *arena, Error *error);
