// GDAL drops a GeoJSON polygon that has a null among its vertices, and reports nothing.
#pragma once

#include "base/error.h"

// Refuses such a file. Call it inside a trap.
bool geojson_check_vertices(const char *path, Error *error);
