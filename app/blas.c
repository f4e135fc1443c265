#include "app/blas.h"

#include "base/system.h"
#include "cpu/cpu.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

// In builds of OpenBLAS for many processors, these choose the kernels anew.
extern void gotoblas_dynamic_quit(void) __attribute__((weak));
extern void gotoblas_dynamic_init(void) __attribute__((weak));

// As it loads, OpenBLAS starts a thread for each core that it sees. They spin, and under a tight `ulimit -v`
// they hang. This runs before any library's constructor, and shows it one core. The sanitizers' interceptors
// are not ready so early.
#if defined(__ELF__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
__attribute__((section(".preinit_array")))
#endif
__attribute__((used)) static void (*const before_libraries)(void) = system_hide_cores;

// On a processor newer than itself, OpenBLAS falls back to SSE3 and is several times slower.
static void choose_better_kernel(void)
{
    const char *best = cpu_best_blas_kernel();
    if (!best || !gotoblas_dynamic_init || getenv("OPENBLAS_CORETYPE"))
        return;
    if (strcmp(cpu_blas_kernel(), "Prescott") != 0)
        return;
    setenv("OPENBLAS_CORETYPE", best, 1);
    gotoblas_dynamic_quit();
    gotoblas_dynamic_init();
}

void blas_set_up(void)
{
    system_restore_cores();
    openblas_set_num_threads(1);
    choose_better_kernel();
}
