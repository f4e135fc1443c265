// Keeps a URL's user, password and query, any of which may be a secret, out of what hsicov says and writes.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// Takes those parts out of every URL in `text`, in place.
void redact(char *text);

// As vsnprintf, but the text is redacted before it is cut to `size`, as a signed URL may fill a message.
// A remote file is named by its URL.
void redact_format(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

// If `*text` has a URL, points it to a redacted copy and returns that for the caller to free. Otherwise
// returns NULL. Without memory for the copy, `*text` becomes empty.
char *redact_copy(const char **text);
// The same for what people will read, where a remote file is named by its URL.
char *redact_copy_to_show(const char **text);
