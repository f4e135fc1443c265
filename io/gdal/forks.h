// A child that is forked while another thread is in GDAL would inherit locks that nobody will release. So a
// fork waits until no thread is.
#pragma once

#include <stdbool.h>

// These bracket a thread's calls to GDAL and its hold of any lock of this module. They may nest.
void forks_hold(void);
void forks_allow(void);

// Whether this process is the child of a fork that could not wait that long.
bool forks_broke_gdal(void);
