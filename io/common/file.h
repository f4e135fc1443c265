// Reads at any offset of a local file, or of one in GDAL's virtual file systems.
#pragma once

#include "base/arena.h"

#include <stdint.h>

// This is an open file. It belongs to one thread at a time.
typedef struct Bytes {
    // Reads all `size` bytes, or fails.
    bool (*read)(struct Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error);
    void (*close)(struct Bytes *bytes);
    int64_t cheap_gap; // reading this many unwanted bytes costs less than another call
    void (*expect)(struct Bytes *bytes, int64_t offset, int64_t size); // see Reader; may be NULL
} Bytes;

enum { FILE_CHEAP_GAP = 4096 };

typedef struct {
    int64_t size;
    uint64_t device, inode; // 0 in a virtual file system
} FileFacts;

// Returns a copy of `path` in which a URL has become the name of one of GDAL's virtual files.
char *file_resolve_url(const char *path, Arena *arena, Error *error);
bool file_is_virtual(const char *path);
// Returns false for anything but a regular file.
bool file_exists(const char *path, FileFacts *facts);
// Does as file_exists, and says in `error` why the file will not do.
bool file_require(const char *path, FileFacts *facts, Error *error);
// A web server need not admit that it has a folder, so a Zarr store there is known by its name.
bool file_is_web_zarr(const char *path);
bool file_is_folder(const char *path);
// Ends FILE#PART after the longest FILE that exists, or else at the first #. Returns PART, or NULL.
char *file_cut_part(char *name);
// These go by a file's first four bytes. A container is of any format that describes its own pixels.
bool is_tiff(const char *start);
bool is_container(const char *start);

// `path` outlives the result.
Bytes *file_open(const char *path, Error *error);
bool file_read_once(const char *path, int64_t offset, int64_t size, void *buffer, Error *error);
// Reports that a reader could not get its buffers, and returns false.
bool reading_lacks_memory(const char *path, Error *error);
// Returns zeroed memory that the caller frees, or NULL after that report.
void *reader_alloc(size_t size, const char *path, Error *error);
// If the host program has closed a standard stream, a new file takes its number, and would get what is
// printed. This gives the file another descriptor in that case. Takes -1, and returns it on failure.
int file_avoid_standard_streams(int descriptor);

// Reports a read that found no data at `offset`, and returns false.
bool file_ended_early(const char *path, int64_t offset, Error *error);
