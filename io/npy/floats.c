#include "io/npy/floats.h"

#include "io/common/shuffle.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Bytes bytes;
    Bytes *file;
    const NpyHeader *header;
    char buffer[FLOATS_BUFFER_BYTES];
} Floats;

static void widen_halves(float *to, char *from, int64_t count, bool swapped)
{
    if (swapped)
        swap_bytes(from, from + 2 * count, 2);
    for (int64_t i = 0; i < count; i++) {
        uint16_t half;
        memcpy(&half, from + 2 * i, sizeof half);
        // In a float's fields, a half's exponent and fraction give its value divided by 2^112.
        const uint32_t fields = (half & 0x7FFFU) << 13, sign = (half & 0x8000U) << 16;
        const bool finite = (half & 0x7C00) != 0x7C00;
        const uint32_t bits = sign | fields | (finite ? 0 : 0x7F800000U);
        float value;
        memcpy(&value, &bits, sizeof value);
        to[i] = value * 0x1p112F;
    }
}

// As in numpy, the bits are taken to be this machine's long double.
static void round_long_doubles(double *to, const char *from, int64_t count, bool swapped)
{
    enum { SIZE = sizeof(long double) };
    for (int64_t i = 0; i < count; i++) {
        char bytes[SIZE];
        for (int j = 0; j < SIZE; j++)
            bytes[j] = from[i * SIZE + (swapped ? SIZE - 1 - j : j)];
        long double value;
        memcpy(&value, bytes, SIZE);
        to[i] = (double)value;
    }
}

static bool read_floats(Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error)
{
    Floats *self = (Floats *)bytes;
    const NpyHeader *header = self->header;
    const bool swapped = header->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    const int64_t stored_size = header->stored_size, step = FLOATS_BUFFER_BYTES / stored_size;
    const int64_t first = offset / type_bytes(header->type), total = size / type_bytes(header->type);
    for (int64_t done = 0; done < total; done += step) {
        const int64_t count = min64(step, total - done), at = header->offset + (first + done) * stored_size;
        if (!self->file->read(self->file, at, count * stored_size, self->buffer, error))
            return false;
        if (header->type == TYPE_FLOAT32)
            widen_halves((float *)buffer + done, self->buffer, count, swapped);
        else
            round_long_doubles((double *)buffer + done, self->buffer, count, swapped);
    }
    return true;
}

static void close_floats(Bytes *bytes)
{
    Floats *self = (Floats *)bytes;
    self->file->close(self->file);
    free(self);
}

Bytes *floats_open(const char *path, const NpyHeader *header, Error *error)
{
    Floats *self = reader_alloc(sizeof *self, path, error);
    if (!self)
        return NULL;
    self->bytes = (Bytes){.read = read_floats, .close = close_floats, .cheap_gap = FILE_CHEAP_GAP};
    self->header = header;
    self->file = file_open(path, error);
    if (self->file)
        return &self->bytes;
    free(self);
    return NULL;
}
