// Verifies the checksums of DEFLATE GeoTIFFs whose pixels GDAL decodes, such as the members of a VRT. GDAL
// skips them.
#pragma once

#include "base/arena.h"
#include "io/gdal/calls.h"

typedef struct {
    struct TiffSlice *slices;
    int64_t reader_bytes;
} Checksums;

// The window `own` of a file appears in the window `shown` of the cube.
typedef struct {
    Window own, shown;
    bool linear; // `own` is only shifted and scaled onto `shown`.
} Placement;

// Call it inside a trap. A file of any other kind is passed over.
bool checksums_add(Checksums *checksums, GDALDatasetH dataset, Placement placement, Arena *arena,
                   Error *error);

// Checks what lies under a window of the cube, unless another call has begun to. Any thread may call it.
bool checksums_verify(const Checksums *checksums, Window window, Error *error);
