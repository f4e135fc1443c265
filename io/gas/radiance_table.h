// Reads a table of radiances through a gas, laid out as mag1c's ch4.hdr and ch4.lut are.
#pragma once

#include "base/arena.h"
#include "core/gas.h"

// Whether the name ends in .hdr or .lut.
bool radiance_table_is_named(const char *path);
// Names the table's two files, given the name of either.
bool radiance_table_files(const char *path, const char **header, const char **data, Arena *arena,
                          Error *error);
bool radiance_table_read(const char *path, RadianceTable *table, Arena *arena, Error *error);

// Returns the path of the methane table that was installed with hsicov.
const char *radiance_table_of_methane(Arena *arena, Error *error);
