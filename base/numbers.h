// Small integer arithmetic.
#pragma once

#include <stdint.h>

// Marks what the GPU's kernels share with the host.
#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

PORTABLE int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

PORTABLE int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

PORTABLE int64_t divide_up(int64_t value, int64_t step)
{
    return (value + step - 1) / step;
}

PORTABLE int64_t round_up(int64_t value, int64_t step)
{
    return divide_up(value, step) * step;
}

// The index of the first of the rising `values` that is not below `value`.
static inline int64_t lower_bound(const int64_t *values, int64_t count, int64_t value)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = (low + count) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

// The index of `value` among the rising `values`, or -1.
static inline int64_t find_rising(const int64_t *values, int64_t count, int64_t value)
{
    const int64_t index = lower_bound(values, count, value);
    return index < count && values[index] == value ? index : -1;
}
