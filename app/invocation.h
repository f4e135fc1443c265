// One run of the program: its options, its console, and the engine that it drives.
#pragma once

#include "app/console.h"
#include "config/options.h"
#include "engine/context.h"
#include "io/matrix/output.h"
#include "io/overwrite.h"

// A row of a table of jobs, while it runs as a command of its own.
typedef struct {
    ProgressSpan span;
    bool skipped; // The row was skipped, as its outputs exist.
} RunningRow;

typedef struct {
    Options options;
    Command command;
    Console console;
    Printer printer;
    OverwriteCheck overwrite;
    Context context;
    RunningRow *row; // or NULL
} Invocation;

// Connects the engine to the console, the signals and the overwrite check, once the options are parsed.
void invocation_start(Invocation *invocation, Ranks ranks);

// Logs the last line of a run, in which `what` says what was made.
void summarise(const Log *log, Level level, const Facts *facts, const char *what);
// Logs that line for the result that was just made.
void summarise_result(const Context *context, Level level);
