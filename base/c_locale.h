// The host program's locale may have a decimal comma. Between these two, the thread reads and writes numbers
// as C does.
#pragma once

#include <locale.h>

// Returns what c_locale_leave takes. The C libraries keep this locale ready, so it cannot fail.
static inline locale_t c_locale_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

static inline void c_locale_leave(locale_t host)
{
    freelocale(uselocale(host));
}
