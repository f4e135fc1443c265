// Finds where an array lies on the ground. Call this inside a locked trap.
#pragma once

#include "io/gdal/array/item.h"

bool array_georeference(const ItemFinder *finder, Georeference *georeference, Error *error);
