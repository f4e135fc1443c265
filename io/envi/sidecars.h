// Reads the files beside a cube that say more about it.
#pragma once

#include "io/common/file_source.h"

// These fail only when out of memory.

// Takes what a GeoTIFF does not say itself from an ENVI header beside it.
bool sidecar_header(Cube *cube, Arena *arena, Error *error);

// Notes a nodata value that only an ENVI file's .aux.xml has as the cube's likely fill.
bool sidecar_aux_xml(Cube *cube, Arena *arena, Error *error);

// Takes the mask that GDAL keeps beside an ENVI file, in a TIFF that ends in .msk.
bool sidecar_mask(FileSource *opened, Error *error);
