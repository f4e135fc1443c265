// To route a path is to give it a prefix, under which GDAL reads it through hsicov's own file system
// (file_system.h).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define REMOTE_PREFIX "/vsihsicov/"          // a ledger's number follows, and then the remote path
#define CHECKED_PREFIX "/vsihsicov_checked/" // the same, with a slash and any path
#define NOTING_PREFIX "/vsihsicov_noting/"   // goes before any path

// Tells whether the file lies on a network, perhaps inside an archive there.
bool is_remote(const char *path);
// Returns the name to give GDAL for a file that may be remote. It lasts as long as a result of CPLSPrintf.
const char *routed(const char *path);
// This also routes a local Zarr store, whose unreadable chunks GDAL would take for absent, and a local VRT,
// whose remote members GDAL would fetch by itself.
const char *routed_dataset(const char *path);

// Returns the text of a VRT with its remote members routed, for the caller to free, or NULL if it has none.
char *route_members(const char *text, const char *path, int64_t ledger);
bool is_named_vrt(const char *path);
bool has_remote_members(const char *path);

// These take the prefixes off a path, and out of a message.
const char *without_prefix(const char *path);
void strip_prefixes(char *text);
