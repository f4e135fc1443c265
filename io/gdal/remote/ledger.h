// A ledger records the size and the version of each remote file that a visit (base/visit.h) reads. The first
// answer about a file stands, and a later one of another version fails the visit. So does any error but
// "there is no such file".
#pragma once

#include "base/visit.h"
#include "io/gdal/remote/request.h"

#include <cpl_hash_set.h>

// Makes a set of structures whose first member is a path, by which they are looked up.
CPLHashSet *path_set_new(CPLHashSetFreeEltFunc free_item);

typedef struct Ledger Ledger;

// GDAL reads some files on threads of its own, so a path has the number of its ledger in it.
int64_t ledger_number(void);         // of this thread's visit
Ledger *ledger_find(int64_t number); // NULL once its visit is over
Visit *ledger_visit(const Ledger *ledger);

// An origin is an open file on a server. It belongs to one thread at a time.
typedef struct {
    Ledger *ledger;
    const char *path;
    int64_t size;
    bool is_folder;

    const struct Entry *entry;
    Answer ahead; // the last bytes that came
    int64_t ahead_offset, request_bytes;
} Origin;

// Returns false if there is no such file, or the visit has failed. With `to_read`, the first request fetches
// a whole block and not only the file's start.
bool origin_open(Origin *origin, Ledger *ledger, const char *path, bool to_read);
// The bytes must lie in the file. Returns false if the visit has failed.
bool origin_read(Origin *origin, int64_t offset, int64_t size, void *bytes);
void origin_close(Origin *origin);

// Whether the file's name is only numbers with dots between them, as the name of a Zarr chunk is.
bool is_named_as_chunk(const char *path);
// A Zarr store has no version as a whole, and each chunk is fetched only once. So this asks again for the
// first chunk that was fetched from `folder`, and fails this thread's visit if that has changed or is gone.
// Returns false if no chunk was fetched from there.
bool ledger_recheck_chunks(const char *folder);

// Returns at most `most` names, all for 0, or those of WHOLE_TREE. Returns NULL if the folder cannot be
// listed.
char **ledger_list(Ledger *ledger, const char *path, int most);

#define BLOCK_BYTES (INT64_C(2) << 20) // the most that one request asks for
