// What `hsicov info -o -` prints: a line of JSON for each input.
#pragma once

#include "engine/input/input.h"

// `bad` is for each band of the header.
void info_json_cube(const Input *input, const bool *bad, const char *plan, const RunRecord *record);
void info_json_sums(const char *path, const Sums *sums, const bool *bad, int64_t count,
                    const RunRecord *record);
