// Gives the keys of an ENVI header their meaning.
#pragma once

#include "base/arena.h"
#include "io/common/raw.h"
#include "io/envi/header.h"

// The header points into the arena.
bool header_read(const char *path, Header *header, Arena *arena, Error *error);

// Fills in the sizes, the type and the interleave. Anything in doubt is an error.
bool header_layout(const Header *header, Cube *cube, RawLayout *layout, Error *error);

// Fills in the ignore value and the lists, or why they are unusable. Fails only when out of memory.
bool header_metadata(const Header *header, Cube *cube, Arena *arena, Error *error);

// These check a header beside a file that describes itself. A key that is absent agrees with anything.
bool header_check_bands(const Header *header, int64_t bands, Error *error);
bool header_has_type(const Header *header, SampleType type);

// Reads a list of `count` finite numbers. Returns NULL if the key is absent or empty, or if `problem` is set.
double *header_list(const Header *header, Key key, int64_t count, Arena *arena, Error *problem);
