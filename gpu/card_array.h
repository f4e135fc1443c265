// A card's work on arrays of the caller's that lie there.
#pragma once

#include "gpu/card.h"

// Queues an inspection for one of the card's workers, and returns where its answer will be on the host once
// `event` is reached.
void *card_inspect(Card *card, int worker, const Inspection *inspection, int event);
// Points the step at the block's values: in the array itself if its list fits them, or else at a copy that it
// queues on QUEUE_COPY into `room`. Returns the distance between their bands.
int64_t card_read_array(Card *card, const Block *block, char *room);
// These two queue the writing of block->raster: NaN if it has gaps, and then the scores.
void card_blank_raster(Card *card, const Block *block);
void card_place_scores(Card *card, const Block *block);
