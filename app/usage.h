// Checks the options against the run's inputs and outputs, which options_check does not look at.
#pragma once

#include "app/invocation.h"

// Refuses a run that lacks an input or an output, or has an option that would change nothing in its outputs.
// Where the outputs would still be what the user expects, such an option gets a warning.
bool usage_check(const Invocation *invocation, Error *error);
