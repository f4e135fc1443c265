// This is shared by the commands that score pixels, and write rasters, pictures and statistics.
#pragma once

#include "app/batch.h"
#include "io/raster_files.h"
#include "io/result_files.h"

// Fills the files, which are open, and publishes them.
typedef bool ScoringWork(Item *item, ResultFiles *statistics, RasterFiles *rasters, Error *error);

// Does `work` with the item's outputs, and again on the CPU if a GPU fails.
bool scoring_attempt(Item *item, ScoringWork *work, Error *error);

// Gives each input a result of its own.
bool scoring_run_each(Invocation *invocation, ItemRunner *run, Error *error);
