// Maps a gas with a filter for each group of columns or each class, strip by strip.
#pragma once

#include "engine/plume/gas_job.h"

// Begins the sink and fills it.
bool groups_map(GasJob *job, Error *error);
