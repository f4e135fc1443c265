#include "base/redact.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"

// The second spelling is GDAL's, which has the URL and any headers in its query.
static char *find_url(const char *text)
{
    char *scheme = strstr(text, "://"), *options = strstr(text, "/vsicurl?");
    return options && (!scheme || options < scheme) ? options : scheme;
}

static void cut(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

// The user and password end at the last @ before the path. People also paste passwords that hold a / or a ?,
// and then what follows the first colon is no port.
static void cut_login(char *host)
{
    size_t length = strcspn(host, "/?#" BLANKS);
    const char *colon = *host == '[' ? NULL : memchr(host, ':', length);
    if (colon && !memchr(host, '@', length) && colon + 1 + strspn(colon + 1, "0123456789:") < host + length)
        length = strcspn(host, BLANKS);
    while (length && host[length - 1] != '@')
        length--;
    cut(host, host + length);
}

void redact(char *text)
{
    char *first = find_url(text);
    if (!first)
        return;
    for (char *scheme = strstr(first, "://"); scheme; scheme = strstr(scheme + 1, "://"))
        cut_login(scheme + strlen("://"));
    // A path may hold blanks, and GDAL may repeat a file's bare name, so any later query goes too.
    for (char *query = strchr(first, '?'); query; query = strchr(query + 1, '?')) {
        const char *end = query + strcspn(query, BLANKS);
        while (strchr(":;,)'\"", end[-1]))
            end--;
        if (end > query + 1)
            cut(query--, end);
    }
}

// Spells GDAL's names of remote files as URLs.
static void respell(char *text)
{
    static const char *const systems[][2] = {
        {"/vsicurl/", ""}, {"/vsis3/", "s3://"}, {"/vsigs/", "gs://"}, {"/vsiaz/", "az://"}};
    for (char *at = strstr(text, "/vsi"); at && *at; at = strstr(at + 1, "/vsi")) {
        // In an archive's name it is the user's own spelling, and a local folder may be called so too.
        if (at > text && !strchr(BLANKS "\"'`(:", at[-1]))
            continue;
        for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
            const size_t old_length = strlen(systems[i][0]), new_length = strlen(systems[i][1]);
            if (strncmp(at, systems[i][0], old_length) == 0) {
                memcpy(at, systems[i][1], new_length);
                cut(at + new_length, at + old_length);
            }
        }
    }
}

void redact_format(char *text, size_t size, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *whole = NULL;
    if ((size_t)vsnprintf(text, size, format, arguments) >= size && vasprintf(&whole, format, again) >= 0) {
        redact(whole);
        snprintf(text, size, "%s", whole);
        free(whole);
    }
    va_end(again);
    redact(text);
    respell(text);
}

char *redact_copy(const char **text)
{
    if (!find_url(*text))
        return NULL;
    char *copy = strdup(*text);
    if (copy)
        redact(copy);
    *text = copy ? copy : "";
    return copy;
}

char *redact_copy_to_show(const char **text)
{
    if (!strstr(*text, "/vsi"))
        return redact_copy(text);
    char *copy = strdup(*text);
    if (copy) {
        redact(copy);
        respell(copy);
    }
    *text = copy ? copy : "";
    return copy;
}
