// The names under which GDAL reads through hsicov's own file system (file_system.h).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define REMOTE_PREFIX "/vsihsicov/"          // a ledger's number follows, and then the remote path
#define CHECKED_PREFIX "/vsihsicov_checked/" // the same, with a slash and any path
#define NOTING_PREFIX "/vsihsicov_noting/"   // goes before any path

// Whether it lies on a network, even if in an archive there.
bool is_remote(const char *path);
// The name to give GDAL for a file that may be remote. It lasts as long as a result of CPLSPrintf.
const char *routed(const char *path);
// The same for a dataset, which may be a local one that has parts which GDAL would take for absent or fetch
// by itself: a Zarr store, or a VRT with remote members.
const char *routed_dataset(const char *path);

// The text of a VRT in which the remote members are routed, to be freed. NULL if there are none.
char *route_members(const char *text, const char *path, int64_t ledger);
bool is_named_vrt(const char *path);
// Whether the file's name is only numbers with dots between them, as the name of a Zarr chunk is.
bool is_named_as_chunk(const char *path);
bool has_remote_members(const char *path);

// Take the prefixes off a path, and out of a message.
const char *without_prefix(const char *path);
void strip_prefixes(char *text);
