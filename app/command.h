#pragma once

#include "api/job.h"

// Does what a command line asks, says why if that fails, and returns the exit status.
int command_run(int argc, char **argv, Team team);
