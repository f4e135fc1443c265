// Encodes a PNG of 8 bits, line by line.
#pragma once

#include "base/arena.h"
#include "base/numbers.h"

#include <stdint.h>
#include <stdio.h>

enum { PNG_ENCODER_BYTES = 320 * KIB };

typedef struct {
    int64_t width, height;
    // Red, green and blue for each of `colours`. Without them each pixel is red, green, blue and alpha.
    const uint8_t *palette;
    int colours;
    bool first_is_clear; // of the palette's colours
    bool is_noisy;       // so that a long search for repeats would not pay
} PngLayout;

typedef struct Png Png;

// It lasts as long as the arena. Write errors are left in `file`.
Png *png_start(FILE *file, const PngLayout *layout, Arena *arena, Error *error);
// The last line ends the file.
void png_put_line(Png *png, const uint8_t *pixels);

// Whether hsicov wrote the file whose first 64 bytes are `start`.
bool png_is_own(const char *start);
