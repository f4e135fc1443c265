// A sink that keeps scores in a temporary file, until they can go on to their real sink.
#pragma once

#include "core/sink.h"
#include "io/raster/plane.h"

typedef struct {
    Sink sink;
    bool overlays; // from now on, a NaN leaves the score that is there
    Window window;
    int64_t bands;
    Staged *file; // in BSQ order
} ScoreFile;

// The file lies where `next` wants it. Close after a failure too.
bool score_file_open(ScoreFile *scores, Window window, int64_t bands, const Sink *next, Error *error);
Plane score_file_plane(const ScoreFile *scores, int64_t band);
// Several threads may read at once.
bool score_file_read(const ScoreFile *scores, int64_t band, Window window, float *values, Error *error);
// Gives all the scores, which are of one band, to `next`.
bool score_file_pass_on(const ScoreFile *scores, Sink *next, Error *error);
void score_file_close(ScoreFile *scores);
