// What one call of the library, or one result of the program, knows of the files that it reads. A read that
// fails is noted here, as GDAL takes a file that it cannot fetch for an absent one, and reads on.
#pragma once

#include "base/error.h"

#include <stdatomic.h>

// Start from `Visit visit = {0}`, with `whole` set for a part of a run.
typedef struct Visit {
    struct Visit *whole;   // its parts fail each by itself, but all see the same version of a file
    atomic_bool cancelled; // any thread may set it, which ends all waiting for servers
    atomic_bool failing, failed;
    Error failure;

    struct Ledger *ledger; // the GDAL module's
    void (*close_ledger)(struct Ledger *ledger);
} Visit;

// Makes it this thread's, and returns the one before. A thread that is started to read enters its starter's.
Visit *visit_enter(Visit *visit);
Visit *visit_current(void); // never NULL
// Forgets all, once its files are closed.
void visit_clear(Visit *visit);

bool visit_is_cancelled(const Visit *visit); // or its whole

// The first failure stands.
void visit_fail(Visit *visit, const Error *failure);
// Fails if a read of this thread's visit has. That replaces what `error` holds, as it is the likely cause.
bool visit_conclude(Error *error);

// A module has its own copy of this file, which must use the host's `visit_slot`.
Visit **visit_slot(void);
void visit_share(Visit **(*host_slot)(void));
