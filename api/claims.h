// Settles what a run will write, before it reads anything.
#pragma once

#include "api/job.h"

// The outputs of the cube at `input`, with {name} filled in.
bool claims_outputs_of(const Options *options, const char *input, Paths *outputs, Arena *arena, Error *error);

// Claims all outputs and the checkpoint in job->guard, and checks every file that the options name against
// them. With `each`, every input has outputs of its own. Otherwise they make one result.
bool claims_settle(Job *job, bool each, Error *error);
