#include "base/paths.h"

#include "base/numbers.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool paths_add(Paths *paths, const char *path, Arena *arena, Error *error)
{
    // The room doubles, so it is full when the count is a power of two.
    if (!(paths->count & (paths->count - 1))) {
        const char **items = arena_alloc(arena, max64(2 * paths->count, 1), sizeof *items, error);
        if (!items)
            return false;
        for (int64_t i = 0; i < paths->count; i++)
            items[i] = paths->items[i];
        paths->items = items;
    }
    paths->items[paths->count++] = path;
    return true;
}

bool has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), tail = strlen(extension);
    return length > tail && strcasecmp(path + length - tail, extension) == 0;
}

bool path_is_url(const char *path)
{
    const size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    return scheme > 1 && strncmp(path + scheme, "://", 3) == 0;
}

// The name of the folder that holds `path`, or "".
static const char *parent_name(const char *path, Arena *arena, Error *error)
{
    const size_t length = strstr(path, "://") ? strcspn(path, "?") : strlen(path);
    char *copy = arena_format(arena, error, "%.*s", (int)length, path);
    if (!copy)
        return NULL;
    char *folder = dirname(copy), resolved[PATH_MAX];
    const char *name = basename(folder);
    const bool nameless = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    if (nameless && realpath(folder, resolved))
        name = basename(resolved);
    return arena_format(arena, error, "%s", *name == '/' ? "" : name);
}

// Replaces the fields in one pass, as their values may hold braces themselves. A NULL `parent` leaves that
// field as it is.
static const char *fill_fields(const char *pattern, const char *name, const char *parent, Arena *arena,
                               Error *error)
{
    const char *done = "";
    for (const char *at = strchr(pattern, '{'); done && at; at = strchr(at + 1, '{')) {
        const bool is_name = strncmp(at, "{name}", 6) == 0;
        if (!is_name && !(parent && strncmp(at, "{parent}", 8) == 0))
            continue;
        done = arena_format(arena, error, "%s%.*s%s", done, (int)(at - pattern), pattern,
                            is_name ? name : parent);
        pattern = strchr(at, '}') + 1;
    }
    return done ? arena_format(arena, error, "%s%s", done, pattern) : NULL;
}

const char *path_expand(const char *pattern, const char *name, Arena *arena, Error *error)
{
    return fill_fields(pattern, name, NULL, arena, error);
}

bool path_is_pattern(const char *path)
{
    return strstr(path, "{name}") || strstr(path, "{parent}");
}

const char *path_expand_output(const char *pattern, const char *name, const char *input, Arena *arena,
                               Error *error)
{
    const char *parent = strstr(pattern, "{parent}") ? parent_name(input, arena, error) : "";
    return parent ? fill_fields(pattern, name, parent, arena, error) : NULL;
}
