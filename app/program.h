#pragma once

#include "engine/sums/ranks.h"

// Does what a command line asks, says why if that fails, and returns the exit status.
int program_run(int argc, char **argv, Ranks ranks);
