// Where the scores of a call go: into the caller's memory, or into the files of the option `output`.
#pragma once

#include "engine/input/input.h"
#include "io/raster_files.h"
#include "lib/handle.h"
#include "lib/raster.h"

// Gives the sink the scores of the input.
typedef bool ScoreMaker(void *user, Sink *sink, Error *error);

// Without `allocate`, the scores go into files. `make` is called again if a GPU fails.
bool deliver_scores(hsicov *handle, const Input *input, hsicov_allocator allocate, void *allocator_user,
                    ScoreMaker *make, void *user);
