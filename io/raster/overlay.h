// A sink for scores of one band that come in several passes over the same pixels, as those of classes may.
// Each pass fills in the pixels that it has a score for.
#pragma once

#include "core/sink.h"
#include "io/common/temp_cube.h"

typedef struct {
    Sink sink;
    TempCube *scores;
    bool has_scores; // the caller sets this after the first pass
} Overlay;

// The scores wait where `next` wants them to. Close after a failure too.
bool overlay_open(Overlay *overlay, Window window, const Sink *next, Error *error);
bool overlay_pass_on(const Overlay *overlay, Sink *next, Error *error);
void overlay_close(Overlay *overlay);
