// The survey: maps a gas with filters that pool neighbouring columns, and outlines and weighs its plumes.
#pragma once

#include "engine/plume/gas_job.h"

// Begins the sink and fills it, and completes the plume's list.
bool survey_map(GasJob *job, Error *error);
