// Moments with what they are about and which pixels they cover: all that an .hcs file holds.
#pragma once

#include "core/counts.h"
#include "core/moments.h"
#include "core/result.h"
#include "core/task.h"

// How the values were stored, from the finest rounding to the coarsest. Integers are taken as exact, and
// version 1 of .hcs does not say which type its floats had.
typedef enum { STORAGE_INTEGER, STORAGE_FLOAT64, STORAGE_UNKNOWN, STORAGE_FLOAT32 } ValueStorage;

// The scale factor of sums whose cube had faulty scaling. Such sums can be used only in stored units.
enum { UNKNOWN_SCALING = 0 };

// What sums are of, and the settings that shaped them. Only sums whose headers agree can be joined.
typedef struct {
    const char *origin; // a file to name in messages
    int64_t cube_bands, bands;
    const int64_t *source_bands;
    const double *wavelengths; // or NULL
    const double *gains, *offsets;
    double scale_factor;
    bool scaled, unscaled; // --scaled or --no-scaled was given; the sums are of stored values either way
    bool rescaled; // its cubes differed in scale, so the sums are of scaled values, and `scaled` is set
    bool turned;   // its cubes had their lines and samples exchanged, so that columns follow the detector
    double trim;   // the share of the pixels that --trim left out
    Arithmetic arithmetic;
    ValueStorage storage;
    Noise noise;
    Grouping grouping;
    int64_t column_width;
    int64_t groups;
    const int64_t *ids; // rising
    ClassNames names;   // where the labels have them
} SumsHeader;

// The place of one of the cube's bands among those of the header, or -1.
int64_t header_find_band(const SumsHeader *header, int64_t source_band);

Scaling header_scaling(const SumsHeader *header);
bool header_has_scaling(const SumsHeader *header); // whether its scale is known, and changes any value
bool header_bands_differ_in_scale(const SumsHeader *header);
// Whether results are of scaled values, where `asked` is the option under which they are read.
bool header_applies_scale(const SumsHeader *header, Toggle asked);
// Whether the physical values of both are known, so that they can be joined in those.
bool headers_can_rescale(const SumsHeader *a, const SumsHeader *b);

// Wavelengths and scaling can be compared only where the bands are shared.
bool headers_share_bands(const SumsHeader *a, const SumsHeader *b);
bool headers_share_wavelengths(const SumsHeader *a, const SumsHeader *b);
bool headers_share_scaling(const SumsHeader *a, const SumsHeader *b);
bool headers_share_ids(const SumsHeader *a, const SumsHeader *b);
// Returns the words for what keeps their sums from being joined, or NULL.
const char *headers_difference(const SumsHeader *a, const SumsHeader *b);

// How the bands or wavelengths of `a` differ from those of `b`, such as " (200 against 224)", or "".
typedef struct {
    char text[120];
} BandDifference;
BandDifference headers_band_difference(const SumsHeader *a, const SumsHeader *b);

const char *arithmetic_name(Arithmetic arithmetic);

// The part of one cube that some sums cover.
typedef struct {
    const char *path;
    uint64_t identity;  // a hash of the cube; 0 for pixels from memory, or where none is needed
    uint64_t selection; // a hash of its header, ignore value, masks and labels
    uint64_t stamp;     // a hash of its files' sizes and times, the shard and the bad bands, for checkpoints
    Window wanted;      // by all shards together
    Window covered;
    PixelCounts counts;
    int64_t previous;    // the index of the last earlier part of the same cube, or NO_PART
    bool read_from_file; // by this process
} Coverage;

enum { NO_PART = -1 };

// Start from `Sums sums = {0}`, and end with sums_free.
typedef struct {
    Arena arena;
    SumsHeader header;
    Coverage *parts;
    int64_t part_count, part_capacity;
    int64_t *last_parts;  // a hash table by identity: each cube's last part
    int64_t added_pixels; // the parts' chosen pixels, as they were when each was added
    int64_t trimmed;      // valid pixels that --trim left out
    // The groups in memory, which may be only some of the header's.
    Moments *moments;
    int64_t first_group, held_groups;
    // For joining.
    Moments *spare;         // made on first use
    int64_t *growing_ids;   // the header's, once groups have been added
    int64_t group_capacity; // of those, and of the moments
} Sums;

void sums_free(Sums *sums); // leaves them empty
// Appends copies of all the parts, or of none. Coverage with no counts gets empty ones.
bool sums_add_coverage(Sums *sums, const Coverage *parts, int64_t count, Error *error);
// The last part that is of this cube, or NO_PART. Pixels from memory are of no cube.
int64_t sums_last_part(const Sums *sums, uint64_t identity);
// Makes room for the moments of the first `groups` groups.
bool sums_hold(Sums *sums, int64_t groups, Error *error);
// Clears the moments that were summed before the last band turned out to be live (see moments_admit).
void sums_settle(const Sums *sums);

// What the tables of sums take on the way from their inputs to their outputs, apart from the moments.
int64_t sums_table_bytes(const SumsHeader *header, int64_t parts);

// These three count over all the parts together.
int64_t sums_live_bands(const Sums *sums);
int64_t sums_chosen_pixels(const Sums *sums);
bool sums_total_counts(const Sums *sums, PixelCounts *counts, Arena *arena, Error *error);
