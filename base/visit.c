#include "base/visit.h"

#include <stddef.h>

static Visit **(*_Atomic slot)(void) = visit_slot;

Visit **visit_slot(void)
{
    static _Thread_local Visit *current;
    return &current;
}

void visit_share(Visit **(*host_slot)(void))
{
    slot = host_slot;
}

Visit *visit_enter(Visit *visit)
{
    Visit **current = atomic_load(&slot)(), *before = *current;
    *current = visit;
    return before;
}

Visit *visit_current(void)
{
    static Visit of_process;
    Visit *current = *atomic_load(&slot)();
    return current ? current : &of_process;
}

void visit_clear(Visit *visit)
{
    if (visit->ledger)
        visit->close_ledger(visit->ledger);
    visit->ledger = NULL;
    visit->cancelled = visit->failing = visit->failed = false;
}

bool visit_is_cancelled(const Visit *visit)
{
    return visit->cancelled || (visit->whole && visit_is_cancelled(visit->whole));
}

void visit_fail(Visit *visit, const Error *failure)
{
    if (!atomic_exchange(&visit->failing, true)) {
        visit->failure = *failure;
        visit->failure.of_file = true;
        visit->failed = true;
    }
    // Another thread may still be copying its failure, and this one must not go on as if none had failed.
    while (!visit->failed)
        continue;
}

bool visit_conclude(Error *error)
{
    const Visit *visit = visit_current();
    if (!visit->failed)
        return true;
    *error = visit->failure;
    return false;
}
