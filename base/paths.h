// Lists of paths, and the {name} in a path's pattern.
#pragma once

#include "base/arena.h"

typedef struct {
    const char **items;
    int64_t count;
} Paths;

// `path` must live as long as the arena.
bool paths_add(Paths *paths, const char *path, Arena *arena, Error *error);

// In any letter case. `extension` includes its dot.
bool has_extension(const char *path, const char *extension);
// Whether it starts with a scheme, such as https://.
bool path_is_url(const char *path);

// `pattern` with each {name} replaced.
const char *path_expand(const char *pattern, const char *name, Arena *arena, Error *error);

// An output's name may also hold {parent}, the name of the folder of `input`.
bool path_is_pattern(const char *path);
const char *path_expand_output(const char *pattern, const char *name, const char *input, Arena *arena,
                               Error *error);
