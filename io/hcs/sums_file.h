// Reads and writes .hcs files, one group at a time.
#pragma once

#include "core/join.h"
#include "io/common/staged.h"

// Writes the header, each group's moments in order, then the parts. Errors show in staged_finish.
typedef struct {
    Staged *staged; // the file to write, or NULL
    char *bytes;    // the memory to write if there is no file; with neither, the bytes are only counted
    int64_t version, size;
    uint32_t checksum;
} SumsWriter;

// It chooses the oldest version that holds all that matters of the sums.
void sums_write_header(SumsWriter *writer, const Sums *sums);
void sums_write_moments(SumsWriter *writer, const Moments *moments);
void sums_write_coverage(SumsWriter *writer, const Sums *sums);

// Writes and publishes sums that hold every group. The file is on the disk before it replaces another.
bool sums_save(const Sums *sums, const char *path, Error *error);

// Writes the same bytes to memory, and returns their number. With NULL, it only counts them.
int64_t sums_to_bytes(const Sums *sums, void *bytes);

// This holds what it takes to read the moments of a file that has been checked. A merge may have thousands of
// files, so it keeps no descriptor, and shares its ids and its scaling with its neighbour where it can.
typedef struct {
    const char *path;
    uint64_t stamp;
    const int64_t *ids;
    const Scaling *scaling;
    int64_t version, groups, bands, live_bands, chosen_pixels;
    bool exact;
    int64_t moments_at;
    const char *bytes; // of a file that lies in memory, or NULL
} SumsFile;

// Joins the file's header and coverage to `sums`, which hold no moments yet, and whose arena then has the
// file's ids and scaling. `neighbour` may be NULL, and `path` outlives `file`.
bool sums_open(const char *path, SumsFile *file, const SumsFile *neighbour, Sums *sums, Error *error);
// Fails if the file has changed since it was opened.
bool sums_check_unchanged(const SumsFile *file, Error *error);
// Prepares the file for join_moments, which reads the groups that it needs.
Addend sums_addend(const SumsFile *file);

// These load the moments of every group.
bool sums_load(const char *path, Sums *sums, Error *error);
bool sums_from_bytes(const void *bytes, int64_t size, Sums *sums, Error *error);
