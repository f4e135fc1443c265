// How library code reports: a function that can fail returns false or NULL and fills in an Error.
// Every text here is redacted (base/redact.h), and has its options and positions marked (base/terms.h).
#pragma once

#include "base/terms.h"

#include <stdbool.h>

// These are the library's public error numbers; 0 to 3 are also the exit statuses.
typedef enum {
    STATUS_OK = 0,
    STATUS_FILE = 1,
    STATUS_OPTIONS = 2,
    STATUS_GPU = 3,
    STATUS_CANCELLED = 4,
    STATUS_MEMORY = 5,
} Status;

enum { MESSAGE_BYTES = 2048 };

typedef struct {
    Status status;
    bool of_file;             // a file could not be read or written, as against pixels that give no result
    char text[MESSAGE_BYTES]; // "FILE[:LINE]: what is wrong; what to do"
} Error;

// The first error stands, so that clean-up cannot hide the cause. Start from `Error error = {0}`.
void error_set(Error *error, Status status, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), false)

// Puts "PREFIX: " before the text.
void error_prefix(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef enum { LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTICE, LEVEL_DETAIL } Level;

// Where messages that do not end a run go.
typedef struct {
    void (*say)(void *user, Level level, const char *text); // may be NULL
    void *user;
    bool without_details;          // details are dropped before they are formatted, which saves time
    struct Provenance *provenance; // where `say` keeps the warnings for the outputs; may be NULL
} Log;

void log_say(const Log *log, Level level, const char *format, ...) __attribute__((format(printf, 3, 4)));
