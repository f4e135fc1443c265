// Keeps a GPU's back ends open between calls on arrays that lie there, as opening one takes several times as
// long as a small call. Any thread may call these.
#pragma once

#include "stream/work.h"

// The back ends that are open for the works of a pass. The later ones are more of the first one's kind.
typedef struct {
    Backend *backends[MOST_WORKS];
    Task tasks[MOST_WORKS];
    int count;
    Plan capacity;
} OpenBackends;

bool backends_suit(const OpenBackends *open, Works works);

// What a GPU's back ends were made with.
typedef struct {
    int card;
    double max_launch_ms;
    RouteChoice route;
} KeptKey;

// Keeps open back ends for later, and becomes their owner.
void kept_put(KeptKey key, const OpenBackends *open);
// Hands over kept back ends that suit the works, if there are any.
bool kept_take(KeptKey key, Works works, OpenBackends *open);
// Closes the oldest until the rest take at most `bytes` of their cards.
void kept_trim(int64_t bytes);
