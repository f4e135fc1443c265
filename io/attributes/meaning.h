// Gives an array's attributes their meaning. A file that is read by its path and a labelled array in memory
// both come here, so that they give one answer.
#pragma once

#include "io/attributes/list.h"
#include "io/common/metadata.h"

// These are also the numbers of enum hsicov_topic.
typedef enum { TOPIC_NONE, TOPIC_FILL, TOPIC_RANGE, TOPIC_SCALE, TOPIC_BANDS, TOPIC_STORAGE } Topic;

// An entry with TOPIC_NONE need not be listed, unless it is the coordinate of the bands' dimension.
Topic attribute_topic(const char *name);

// Sets the cube's scale, invalid values, wavelengths, widths and good bands, and corrects its type's sign.
void attributes_describe(const Attributes *list, Cube *cube, Problems *problems, Arena *arena);

// Tells whether arithmetic may have changed the units of the values, so that their valid range is outdated.
// xarray keeps the attributes through arithmetic, but drops the encoding.
bool attributes_range_in_doubt(const Attributes *list, SampleType type);
