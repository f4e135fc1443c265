// Decides which array of a file is the cube, and which of its axes is which. Call these inside a locked trap.
#pragma once

#include "io/common/axes.h"
#include "io/gdal/calls.h"
#include "io/gdal/products.h"

// One of a file's arrays, as far as choosing among them needs it.
typedef struct Variable {
    const struct Variable *next;
    const char *path, *name; // "/group/name", and its last part
    bool numeric;
    ArrayShape shape;
    const char *dimensions[MAX_AXES]; // their names
} Variable;

typedef struct {
    GDALGroupH root;
    GDALGroupH text_root; // the HDF5 driver's root, where the netCDF driver stands in for it; or NULL
    const Variable *variables;
    const Variable *chosen;
    GDALMDArrayH array;                    // the chosen one
    const Product *product;                // of the chosen array, or NULL
    int line_axis, sample_axis, band_axis; // from 0; band_axis is -1 for a plane
} Catalogue;

// Fills in all but the roots. The caller releases `array`, after a failure too.
bool array_choose(Catalogue *catalogue, const char *path, const SourceHints *hints, Arena *arena,
                  Error *error);
// Whether the chosen array has the spatial dimensions of that other one in the opposite order.
bool catalogue_is_transposed(const Catalogue *catalogue, const char *full_name);
bool catalogue_has_detector_first(const Catalogue *catalogue);
bool catalogue_has(const Catalogue *catalogue, const char *full_name);
// Opens one of the catalogue's arrays, or returns NULL. `path` is that of the file.
GDALMDArrayH catalogue_open(const Catalogue *catalogue, const char *path, const char *full_name);
