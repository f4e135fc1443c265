// Keeps a GPU's back ends open between calls on arrays that lie there, as opening one takes several times as
// long as a small call. Any thread may call these.
#pragma once

#include "engine/pass/devices.h"

// Takes over what `devices` has open on its card, if it is for such an array.
void kept_put(Devices *devices);
// Gives `devices`, which has no GPU, back ends that were kept for its card, its settings and these works.
void kept_take(Devices *devices, Works works);
// Closes the oldest until the rest take at most `bytes` of their cards.
void kept_trim(int64_t bytes);
