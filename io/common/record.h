// Writes the record of a run as JSON, or as the keys of a raster.
#pragma once

#include "base/provenance.h"

#include <stdio.h>

// Writes the members into an object that has others before them.
void record_put_json(FILE *file, const RunRecord *record);

// Lists them as "hsicov_KEY=VALUE", which is how GDAL lists metadata. They hold no secret of a URL.
bool record_list_keys(const RunRecord *record, Paths *keys, Arena *arena, Error *error);
// Writes them with spaces in their names, which GDAL reads as the same keys.
void record_put_envi(FILE *header, Paths keys);
