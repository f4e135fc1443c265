#include "base/numbers.h"
#include "cpu/cpu.h"
#include "tests/support.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void leave_address_space(int64_t bytes)
{
    char sizes[200] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(file);
    assert_non_null(fgets(sizes, sizeof sizes, file));
    fclose(file);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = (rlim_t)(strtoll(sizes, NULL, 10) * sysconf(_SC_PAGESIZE) + bytes);
    assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    assert_int_equal(getrlimit(RLIMIT_AS, &limit), 0);
    if (limit.rlim_cur == RLIM_INFINITY)
        skip(); // qemu ignores the limit
}

static int open_status(KernelChoice kernel, Arithmetic arithmetic, int workers)
{
    Error error = {0};
    Backend *cpu = cpu_create(kernel, &error);
    assert_non_null(cpu);
    cpu->open(cpu, &(Task){.bands = 8, .type = TYPE_INT16, .arithmetic = arithmetic},
              &(Plan){.workers = workers, .block_pixels = 16, .groups = 1}, &error);
    cpu->close(cpu);
    cpu->destroy(cpu);
    return (int)error.status;
}

static void a_limit_is_a_refusal_and_not_a_hang(void **state)
{
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); // they map as they go
#endif
    leave_address_space(200 * MIB);
    assert_int_equal(open_status(KERNEL_PLAIN, ARITHMETIC_EXACT, 2), STATUS_OK);
    assert_int_equal(open_status(KERNEL_BLAS, ARITHMETIC_EXACT, 2), STATUS_MEMORY);
    assert_int_equal(open_status(KERNEL_PLAIN, ARITHMETIC_DOUBLE, 2), STATUS_MEMORY);
    assert_int_equal(open_status(KERNEL_PLAIN, ARITHMETIC_DOUBLE, 1), STATUS_OK);

    // The buffer that was granted serves from now on.
    leave_address_space(20 * MIB);
    assert_int_equal(open_status(KERNEL_PLAIN, ARITHMETIC_DOUBLE, 1), STATUS_OK);
    double square = 0;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, 1, 1, 1, &(double){3}, 1, 0, &square, 1);
    assert_true(square == 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_limit_is_a_refusal_and_not_a_hang)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
