// What one call of the library, or one result of the program, knows of the files that it reads. A read that
// fails is noted here, as GDAL takes a file that it cannot fetch for an absent one, and reads on.
#pragma once

#include "base/error.h"

#include <stdatomic.h>

// Start from `Visit visit = {0}`, with `whole` set for a part of a run.
typedef struct Visit {
    // The run that this is a part of. Parts fail separately, but all see the same version of a file.
    struct Visit *whole;
    atomic_bool cancelled; // any thread may set it, which ends all waiting for servers
    atomic_bool failing, failed;
    Error failure;

    struct Ledger *ledger; // the GDAL module's record of the remote files that were read
    void (*close_ledger)(struct Ledger *ledger);
} Visit;

// Makes `visit` this thread's, and returns the one before. A new thread that reads must enter the visit of
// the thread that started it.
Visit *visit_enter(Visit *visit);
Visit *visit_current(void); // never NULL
// Forgets the visit's files and failures. Its files must be closed.
void visit_clear(Visit *visit);

bool visit_is_cancelled(const Visit *visit); // it is also cancelled if its whole is

// The first failure stands.
void visit_fail(Visit *visit, const Error *failure);
// Fails if a read of this thread's visit has. That replaces what `error` holds, as it is the likely cause.
bool visit_conclude(Error *error);

// A module has its own copy of this file, which must use the host's `visit_slot`.
Visit **visit_slot(void);
void visit_share(Visit **(*host_slot)(void));
