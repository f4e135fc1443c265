// The pictures of a run's scores: the PNG of --preview, and those in a report.
#pragma once

#include "io/common/staged.h"
#include "io/picture/thumbnail.h"

// With neither path, nothing is done.
typedef struct {
    const char *preview; // or NULL
    const char *report;  // or NULL; it is written elsewhere, from `for_report`
    ShownScores shown;
    const char *cube;
    Window window; // of the cube, that will be scored
} PictureRequest;

typedef struct {
    PictureRequest request;
    Arena arena;
    Thumbnail for_preview, for_report;
    Staged *preview;
} Pictures;

// Returns the memory for scores that cover `window`, which is the request's unless they go through a look-up
// table.
int64_t pictures_bytes(const PictureRequest *request, Window window);

bool pictures_begin(Pictures *pictures, const RasterLayout *layout, Error *error);
// Returns how many of the scores' first bands it takes to include all those that are shown.
int64_t pictures_bands_needed(const Pictures *pictures);
void pictures_add(Pictures *pictures, int64_t band, Window window, const float *scores); // as thumbnail_add
bool pictures_finish(Pictures *pictures, Toggle sync, Error *error);
bool pictures_publish(const Pictures *pictures, Error *error);
void pictures_close(Pictures *pictures);
