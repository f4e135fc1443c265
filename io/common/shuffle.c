#include "io/common/shuffle.h"

#include <string.h>

enum { CALL_VALUES = 12 }; // a call to memcpy costs about as much as moving these one by one

typedef uint16_t Lanes16 __attribute__((vector_size(16)));
typedef uint32_t Lanes32 __attribute__((vector_size(16)));
typedef uint64_t Lanes64 __attribute__((vector_size(16)));

// This uses shifts, as the baseline instruction set has no byte shuffle.
static inline Lanes16 swap_lanes(Lanes16 lanes, int64_t size)
{
    lanes = lanes << 8 | lanes >> 8;
    if (size >= 4)
        lanes = (Lanes16)((Lanes32)lanes << 16 | (Lanes32)lanes >> 16);
    if (size == 8)
        lanes = (Lanes16)((Lanes64)lanes << 32 | (Lanes64)lanes >> 32);
    return lanes;
}

void swap_bytes(char *at, const char *end, int64_t size)
{
    Lanes16 lanes = {0};
    for (; end - at >= (int64_t)sizeof lanes; at += sizeof lanes) {
        memcpy(&lanes, at, sizeof lanes);
        lanes = swap_lanes(lanes, size);
        memcpy(at, &lanes, sizeof lanes);
    }
    Lanes16 rest = {0};
    memcpy(&rest, at, (size_t)(end - at));
    rest = swap_lanes(rest, size);
    memcpy(at, &rest, (size_t)(end - at));
}

void to_machine_order(char *at, const char *end, int64_t size, bool big_endian)
{
    if (size > 1 && big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        swap_bytes(at, end, size);
}

static inline void pick_values(char *restrict out, const char *restrict in, int64_t records,
                               int64_t record_bytes, const int64_t *bands, int64_t band_count,
                               int64_t first_band, int64_t size)
{
    for (int64_t record = 0; record < records; record++, in += record_bytes)
        for (int64_t i = 0; i < band_count; i++, out += size)
            memcpy(out, in + (bands[i] - first_band) * size, (size_t)size);
}

char *pick_bands(char *out, const char *in, int64_t records, int64_t record_bytes, const int64_t *bands,
                 int64_t band_count, int64_t first_band, int64_t band_bytes)
{
    const int64_t out_bytes = band_count * band_bytes;
    int64_t runs = 1;
    for (int64_t i = 1; i < band_count; i++)
        runs += bands[i] != bands[i - 1] + 1;
    // Constant sizes make each copy one instruction.
    const int64_t size = runs * CALL_VALUES > band_count ? band_bytes : 0;
    if (size == 1) {
        pick_values(out, in, records, record_bytes, bands, band_count, first_band, 1);
    } else if (size == 2) {
        pick_values(out, in, records, record_bytes, bands, band_count, first_band, 2);
    } else if (size == 4) {
        pick_values(out, in, records, record_bytes, bands, band_count, first_band, 4);
    } else if (size == 8) {
        pick_values(out, in, records, record_bytes, bands, band_count, first_band, 8);
    } else {
        for (int64_t first = 0, end = 1; first < band_count; first = end++) {
            while (end < band_count && bands[end] == bands[end - 1] + 1)
                end++;
            for (int64_t record = 0; record < records; record++)
                memcpy(out + record * out_bytes + first * band_bytes,
                       in + record * record_bytes + (bands[first] - first_band) * band_bytes,
                       (size_t)((end - first) * band_bytes));
        }
    }
    return out + records * out_bytes;
}
