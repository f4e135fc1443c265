// Results that are final before the whole cube is read need the live bands of the whole cube first. This pass
// finds them, and stops as soon as it has seen every band live.
#pragma once

#include "engine/pass/pass.h"

// Borrows the plan and the buffers of `pass`, which is prepared. It sets only the live bands and their marks
// in `counts`. With `finds_spoilt`, it reads on until it also knows which bad bands are spoilt.
bool live_bands_find(Context *context, Pass pass, bool finds_spoilt, PixelCounts *counts, Error *error);
