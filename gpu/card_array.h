// A card's work on arrays of the caller's that lie there.
#pragma once

#include "gpu/launcher.h"

// Queues an inspection for one of the card's workers, and returns where its answer will be, in its room at
// `host`, once `event` is reached.
void *card_inspect(Launcher *launcher, int worker, char *host, const Inspection *inspection, int event);
// Points the step at the block's values: in the array itself if its list fits them, or else at a copy that it
// queues on QUEUE_COPY into `room`. Returns the distance between their bands.
int64_t card_read_array(Launcher *launcher, const Block *block, char *room);
// These two queue the writing of block->raster: NaN if it has gaps, and then the scores.
void card_blank_raster(Launcher *launcher, const Block *block);
void card_place_scores(Launcher *launcher, const Block *block);
