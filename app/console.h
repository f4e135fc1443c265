// Messages and progress on standard error, and results on standard output.
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef struct {
    Level level; // the least urgent that is shown
    bool shows_progress;
    bool drawn; // a progress line is on the terminal
    double started, drawn_at;
} Console;

// Keeps files from taking the number of a standard stream that is closed. Using that stream still fails. Call
// it before anything is opened.
void console_hold_closed_streams(void);
bool console_can_print(void);

// Progress is shown only on a terminal.
Console console_of(Level level, bool shows_progress);
void console_say(Console *console, Level level, const char *text);
void console_show_progress(Console *console, double fraction);
bool console_print(void *user, const char *bytes, size_t size); // a Printer, whose user is the Console
// Fails if anything that was printed to standard output could not be written.
bool console_flush(Error *error);
void console_clear(Console *console);
