// Messages and progress on standard error, and results on standard output.
#pragma once

#include "api/job.h"

typedef struct {
    Level level; // the least urgent that is shown
    bool shows_progress;
    bool drawn; // a progress line is on the terminal
    double started, drawn_at;
} Console;

// Makes the console the job's log, printer and progress.
void console_attach(Console *console, Job *job);
void console_say(void *user, Level level, const char *text); // `user` is the Console
void console_clear(Console *console);
