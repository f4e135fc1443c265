// What this process may use of the machine.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Returns the cores of the affinity mask, or a container's CPU quota if that is less.
int machine_cores(void);
int64_t machine_memory(void);

// The quota, in whole cores, of the group that the file `membership` names under `root`; 0 for none.
int machine_quota(const char *membership, const char *root);
