// What lasts from one result to the next: the settings, the devices, and the client to report to.
#pragma once

#include "base/provenance.h"
#include "engine/pass/devices.h"
#include "io/common/watch.h"

// How the engine reaches its client, which is the program or the library. Each function may be NULL.
typedef struct {
    void (*say)(void *user, Level level, const char *text);
    bool (*progress)(void *user, double fraction); // returns false to cancel
    // May refuse a file of a cube or a mask before its pixels are read. Any thread may call it.
    bool (*check_file)(void *user, const char *path, Error *error);
    SettingsRecorder *record_settings;
    void *user;
    bool without_details; // as in Log
} Client;

typedef struct {
    const Settings *settings;
    Client client;
    Log log;
    Ranks ranks;
    Devices devices;
    Provenance provenance; // a client resets its mark before it starts on another result

    int64_t cubes_ahead; // the cubes of a batch that come after this one
    bool noted_stored_units;
    Facts facts; // of the result being made
    double started;
} Context;

// Start from `Context context = {0}`. After a change to the settings, close it and open it again.
void context_open(Context *context, const Settings *settings, Client client, Ranks ranks);
void context_close(Context *context);

// Makes one result, with context->facts counted afresh. If a GPU fails that the user did not name, `attempt`
// is called again and gets the CPU.
bool context_attempt(Context *context, bool (*attempt)(void *user, Error *error), void *user, Error *error);

// Each source comes here before its pixels are read: the client may refuse its files, and they are watched.
bool context_admit(const Context *context, const Source *source, FileWatch *watch, Arena *arena,
                   Error *error);

// Completes the facts of a result, from the pixels that were used and those that were not.
void context_count(Context *context, const SumsHeader *header, int64_t count, int64_t rejected);

// Reports progress. Being cancelled is an error.
bool context_go_on(const Context *context, double fraction, Error *error);

// The part of a run's progress, from 0 to 1, that some work stands for.
typedef struct {
    double start, width;
} ProgressSpan;

#define WHOLE_PROGRESS ((ProgressSpan){0, 1})

static inline ProgressSpan span_part(ProgressSpan span, double before, double size, double whole)
{
    return (ProgressSpan){span.start + span.width * before / whole, span.width * size / whole};
}
