#include "io/gdal/filters.h"

#include "base/numbers.h"

#include <string.h>

enum { FLETCHER_MODULUS = 65535, FLETCHER_BATCH = 1 << 20 }; // bytes, whose sums cannot overflow

static inline void weave(char *restrict out, const char *restrict in, int64_t count, int64_t plane_step,
                         int size)
{
    for (int64_t i = 0; i < count; i++)
        for (int byte = 0; byte < size; byte++)
            out[i * size + byte] = in[byte * plane_step + i];
}

// Constant sizes let the compiler use vectors.
static void weave_planes(char *out, const char *in, int64_t count, int64_t plane_step, int64_t size)
{
    if (size == 1)
        weave(out, in, count, plane_step, 1);
    else if (size == 2)
        weave(out, in, count, plane_step, 2);
    else if (size == 4)
        weave(out, in, count, plane_step, 4);
    else
        weave(out, in, count, plane_step, 8);
}

void undo_shuffle(char *out, const char *in, int64_t bytes, int64_t size)
{
    const int64_t count = bytes / size;
    weave_planes(out, in, count, count, size);
    memcpy(out + count * size, in + count * size, (size_t)(bytes % size));
}

static bool same_sum(uint64_t sum, uint8_t high, uint8_t low)
{
    return sum % FLETCHER_MODULUS == (uint64_t)(high << 8 | low) % FLETCHER_MODULUS;
}

bool fletcher32_matches(const char *data, int64_t bytes)
{
    const uint8_t *in = (const uint8_t *)data, *stored = in + bytes;
    uint64_t first = 0, second = 0;
    for (int64_t at = 0; at + 1 < bytes;) {
        for (const int64_t end = min64(at + FLETCHER_BATCH, bytes); at + 1 < end; at += 2) {
            first += (uint64_t)(in[at] << 8 | in[at + 1]);
            second += first;
        }
        first %= FLETCHER_MODULUS;
        second %= FLETCHER_MODULUS;
    }
    if (bytes % 2) {
        first += (uint64_t)in[bytes - 1] << 8;
        second += first;
    }
    if (same_sum(first, stored[1], stored[0]) && same_sum(second, stored[3], stored[2]))
        return true;
    // HDF5 wrote the bytes in this order before 1.6.3, and still accepts it.
    return same_sum(first, stored[0], stored[1]) && same_sum(second, stored[2], stored[3]);
}

// With a stride of 1 the sum stays in a register, as a trip through memory would be slower.
#define DEFINE_ACCUMULATE(bits)                                                                              \
    static void accumulate##bits(uint##bits##_t *values, int64_t count, int64_t stride)                      \
    {                                                                                                        \
        uint##bits##_t sum = 0;                                                                              \
        for (int64_t i = 0; stride == 1 && i < count; i++) {                                                 \
            sum += values[i];                                                                                \
            values[i] = sum;                                                                                 \
        }                                                                                                    \
        for (int64_t pixel = stride; stride > 1 && pixel < count; pixel += stride)                           \
            for (int64_t i = pixel; i < pixel + stride; i++)                                                 \
                values[i] += values[i - stride];                                                             \
    }

DEFINE_ACCUMULATE(8)
DEFINE_ACCUMULATE(16)
DEFINE_ACCUMULATE(32)
DEFINE_ACCUMULATE(64)

void undo_differences(char *row, int64_t count, int64_t stride, int64_t size)
{
    if (size == 1)
        accumulate8((uint8_t *)row, count, stride);
    else if (size == 2)
        accumulate16((uint16_t *)row, count, stride);
    else if (size == 4)
        accumulate32((uint32_t *)row, count, stride);
    else
        accumulate64((uint64_t *)row, count, stride);
}

void undo_float_differences(char *out, char *row, int64_t count, int64_t stride, int64_t size)
{
    undo_differences(row, count * size, stride, 1);
    // The most significant bytes come first.
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        weave_planes(out, row, count, count, size);
    else
        weave_planes(out, row + (size - 1) * count, count, -count, size);
}
