// This is the state of an open file, which io/source.c shares with the reader of each format.
#pragma once

#include "base/arena.h"
#include "io/common/raw.h"

enum { START_BYTES = 128 };

typedef struct SourceHints {
    const char *variable; // or NULL
    int band_axis;        // from 1; 0 to take it from the dimensions' names
    // This is the last band that --bands names, from 1, or 0. If it reaches an alpha band, that is data.
    int64_t last_named_band;
    bool overlaps;     // windows will overlap, and so go back to earlier lines
    bool nodata_given; // The user has said what is fill, so chunks that a file lacks may read as zeros.
    bool layer;        // The file is a layer (a mask or labels), so a two-dimensional array will do.
    // No band of the layer was named, so it is refused if its stored values are not what it shows.
    bool as_drawn;
    bool mask;         // Only "0 or not" counts in the layer, so a palette may contradict it.
    bool through_gdal; // GDAL reads the pixels, even where hsicov has a faster way
    bool pixels_only;  // every band of a raster as it is stored, alpha too, with no metadata
    bool as_stored;    // lines and samples are never exchanged
    const Cube *like;  // or NULL: a layer's cube, whose size can tell which axis holds the layer's bands
} SourceHints;

// A format's reader is given one that has only its cube's path and name and the fields up to open_member, and
// fills in the rest.
typedef struct FileSource {
    Source source;
    Arena arena;             // holds this structure too
    SourceHints hints;       // its variable lives only while the file is being opened
    const struct Pair *pair; // the data file, and its ENVI header if it has one
    char start[START_BYTES]; // the first bytes of the data file, and zeros where it has none
    Source *(*open_member)(const char *path, const SourceHints *hints, Error *error); // of a VRT
    void *format;         // the format's own state
    const RawLayout *raw; // NULL unless the cube is stored as plain values
    bool (*georeference)(const struct FileSource *opened, Georeference *georeference, Arena *arena,
                         Error *error); // or NULL
    const char *map_keys; // ENVI only: the header's lines about its place, which GDAL would be asked to read
    void (*release)(struct FileSource *opened); // or NULL; also called after a failed open
    bool indirect;             // the first of the cube's files does not hold the pixels itself
    bool transposed;           // the cube, as the format describes it, has its lines and samples exchanged
    struct Spill *spill;       // or NULL
    struct RemoteCopy *remote; // or NULL
    Source *mask_file;         // or NULL: the .msk beside an ENVI file
} FileSource;
