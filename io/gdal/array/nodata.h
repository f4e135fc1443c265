// Fill values and valid ranges, by the CF conventions and Zarr's rules.
#pragma once

#include "io/gdal/array/item.h"

// Also corrects the type's sign. The cube has its scaling already.
void array_nodata(const ItemFinder *finder, Cube *cube, Error *problem);
