// Notices that a file has changed since it was opened. A folder, such as a Zarr store, stands for all the
// files in it, and a path into an archive for the archive. Pipes are not watched, and a remote file is
// checked as it is read (base/visit.h).
#pragma once

#include "base/arena.h"
#include "base/paths.h"

// Returns a hash that differs once the file is written to, replaced or removed, even if its time is then set
// back.
uint64_t file_stamp(const char *path);
// Adds the size and the time of the last write to `hash`. A copy that keeps its times gives the same, on any
// machine. Checkpoints store it, so it must not change.
uint64_t file_hash_size_and_time(uint64_t hash, const char *path);
// Reports the change, and returns false.
bool file_changed(const char *path, Error *error);

// Start from `FileWatch watch = {0}`. Its list lies in the arenas that it is given.
typedef struct {
    const struct WatchedFile *last;
} FileWatch;

bool watch_add(FileWatch *watch, const char *path, Arena *arena, Error *error);
// Adds the files of `from` as they were when it took them.
bool watch_add_all(FileWatch *watch, FileWatch from, Arena *arena, Error *error);
// Fails if one of the files has changed, or a read of this visit has failed.
bool watch_check(FileWatch watch, Error *error);
// Does as watch_check after some work. A change replaces the work's own error, as it is the likely cause.
bool watch_conclude(FileWatch watch, Error *error);
Paths watch_paths(FileWatch watch, Arena *arena, Error *error);
// Returns a hash that is equal for watches that took the same files in the same state.
uint64_t watch_digest(FileWatch watch);
