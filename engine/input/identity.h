// The hashes by which sums know their cubes. They are stored in .hcs files, so they must not change.
#pragma once

#include "engine/input/input.h"

// Fills in the three hashes of `part`.
bool identify_input(const Input *input, Shard shard, Coverage *part, Error *error);
