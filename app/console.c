#include "app/console.h"

#include "base/clock.h"
#include "base/system.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0
#define REDRAW_SECONDS 0.1

void console_hold_closed_streams(void)
{
    // A new descriptor gets the lowest free number.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)system_open_placeholder();
}

bool console_can_print(void)
{
    return (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

Console console_of(Level level, bool shows_progress)
{
    return (Console){level, shows_progress && isatty(STDERR_FILENO), .started = clock_seconds()};
}

void console_clear(Console *console)
{
    if (console->drawn)
        fputs("\r\033[K", stderr);
    console->drawn = false;
}

void console_say(Console *console, Level level, const char *text)
{
    if (level > console->level)
        return;
    console_clear(console);
    char shown[2 * MESSAGE_BYTES];
    snprintf(shown, sizeof shown, "%s", text);
    terms_extract(shown);
    // File names and headers must not steer the terminal.
    for (char *next = shown; *next; next++)
        if ((unsigned char)*next < ' ' && *next != '\n')
            *next = '?';
    fprintf(stderr, "hsicov: %s%s\n", level == LEVEL_WARNING ? "warning: " : "", shown);
}

bool console_print(void *user, const char *bytes, size_t size)
{
    console_clear(user);
    return fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0;
}

bool console_flush(Error *error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, STATUS_FILE, "cannot write to standard output");
}

void console_show_progress(Console *console, double fraction)
{
    const double now = clock_seconds(), spent = now - console->started;
    if (console->shows_progress && fraction > 0 && spent > QUIET_SECONDS &&
        now - console->drawn_at > REDRAW_SECONDS) {
        const long left = lround(spent * (1 - fraction) / fraction);
        fprintf(stderr, "\rhsicov: %3.0f%%, %ld:%02ld:%02ld left\033[K", 100 * fraction, left / 3600,
                left / 60 % 60, left % 60);
        console->drawn = true;
        console->drawn_at = now;
    }
}
