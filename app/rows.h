// Runs each row of a table of jobs as a command of its own, in one process and on one device.
#pragma once

#include "app/invocation.h"
#include "config/list.h"

typedef bool CommandRunner(Invocation *invocation, Error *error);

// Fails as tally_conclude does.
bool rows_run(Invocation *invocation, const JobTable *table, CommandRunner *run, Error *error);
