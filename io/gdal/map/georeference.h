// Converts between a Georeference and GDAL's datasets. Call these inside a trap.
#pragma once

#include "io/gdal/calls.h"

bool dataset_georeference(GDALDatasetH dataset, Georeference *georeference, Arena *arena, Error *error);
bool dataset_set_georeference(GDALDatasetH dataset, const Georeference *georeference);

// Returns a transformer for GDALGenImgProjTransform, or NULL. A `source` with no lines stands for its
// coordinate system itself.
void *transformer_between(const MapGrid *source, const MapGrid *target);
