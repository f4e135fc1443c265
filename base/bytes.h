#pragma once

#include <stdint.h>
#include <string.h>

// Copies, and returns the end of the copy.
static inline char *append_bytes(char *at, const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    return at + size;
}

// One axis of a copy. The steps are in bytes.
typedef struct {
    int64_t count, from, to;
} CopyAxis;

static inline void copy_each(char *to, const char *from, CopyAxis row, size_t size)
{
    for (int64_t i = 0; i < row.count; i++)
        memcpy(to + i * row.to, from + i * row.from, size);
}

// Copies values of 1, 2, 4 or 8 bytes. With a constant size, each memcpy of copy_each is one move.
static inline void copy_row(char *to, const char *from, CopyAxis row, int64_t size)
{
    if (row.from == size && row.to == size)
        memcpy(to, from, (size_t)(row.count * size));
    else if (size == 1)
        copy_each(to, from, row, 1);
    else if (size == 2)
        copy_each(to, from, row, 2);
    else if (size == 4)
        copy_each(to, from, row, 4);
    else
        copy_each(to, from, row, 8);
}
