// GDAL drops a GeoJSON polygon that has a null among its vertices, and reports nothing.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Refuses such a file, and sets `bytes` to what GDAL will take to parse it. Call it inside a trap.
bool geojson_inspect(const char *path, int64_t *bytes, Error *error);
