#include "base/error.h"

#include "base/redact.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(Error *error, Status status, const char *format, ...)
{
    if (error->status != STATUS_OK)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    redact_format(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...)
{
    const Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    redact_format(error->text, sizeof error->text / 2, format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->text), room = sizeof error->text - used;
    snprintf(error->text + used, room, ": %.*s", (int)room - 3, cause.text);
}

void log_say(const Log *log, Level level, const char *format, ...)
{
    if (!log->say || (level == LEVEL_DETAIL && log->without_details))
        return;
    char text[2 * MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    redact_format(text, sizeof text, format, arguments);
    va_end(arguments);
    log->say(log->user, level, text);
}
