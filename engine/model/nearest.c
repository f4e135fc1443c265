// A float that is not negative has the order of its bits. So a group's threshold is found a byte at a time,
// from a histogram of the distances that share the bytes found so far.
#include "engine/model/nearest.h"

#include "stream/layers.h"

#include <math.h>
#include <string.h>

enum { PIECE_PIXELS = 8192 };

// The file has one line of all the pixels, with a band for each of these.
typedef enum { ARRAY_DISTANCES, ARRAY_GROUPS, ARRAY_DROPPED, ARRAYS } NearestArray;

typedef struct NearestPiece {
    union {
        float distances[PIECE_PIXELS];
        uint32_t bits[PIECE_PIXELS];
    };
    int32_t groups[PIECE_PIXELS];
    int32_t dropped[PIECE_PIXELS];
} NearestPiece;

static TempCube part_of(const Nearest *nearest, NearestArray array, int64_t first, Window window)
{
    return temp_cube_part(nearest->file, array * nearest->pixels + first, window);
}

static bool read_entries(const Nearest *nearest, NearestArray array, int64_t first, int64_t count,
                         void *entries, Error *error)
{
    const TempCube part = part_of(nearest, array, first, (Window){0, 1, 0, count});
    return temp_cube_read(&part, part.window, entries, error);
}

static bool write_entries(const Nearest *nearest, NearestArray array, int64_t first, int64_t count,
                          const void *entries, Error *error)
{
    const TempCube part = part_of(nearest, array, first, (Window){0, 1, 0, count});
    return temp_cube_write(&part, part.window, entries, error);
}

int64_t nearest_fixed_bytes(void)
{
    return sizeof(NearestPiece);
}

bool nearest_open(Nearest *nearest, int64_t pixels, int64_t groups, Arena *arena, Error *error)
{
    const TempLayout layout = {
        {.path = "the distances of ⟦--trim⟧", .type = TYPE_INT32}, {0, 1, 0, pixels}, .bands = ARRAYS};
    *nearest = (Nearest){temp_cube_open(&layout, error), .pixels = pixels, .groups = groups};
    nearest->searches = arena_alloc(arena, groups, sizeof *nearest->searches, error);
    nearest->piece = arena_alloc(arena, 1, sizeof *nearest->piece, error);
    return !error->status;
}

void nearest_close(const Nearest *nearest)
{
    temp_cube_close(nearest->file);
}

NearestPart nearest_part(const Nearest *nearest, int64_t first, Window window)
{
    return (NearestPart){part_of(nearest, ARRAY_DISTANCES, first, window),
                         part_of(nearest, ARRAY_GROUPS, first, window)};
}

static bool read_piece(const Nearest *nearest, int64_t first, int64_t count, Error *error)
{
    return read_entries(nearest, ARRAY_DISTANCES, first, count, nearest->piece->distances, error) &&
           read_entries(nearest, ARRAY_GROUPS, first, count, nearest->piece->groups, error);
}

// Finds the byte of each threshold that starts at bit `shift`, and takes the pixels below it off `wanted`.
static bool find_byte(const Nearest *nearest, int shift, Error *error)
{
    const NearestPiece *piece = nearest->piece;
    for (int64_t first = 0; first < nearest->pixels; first += PIECE_PIXELS) {
        const int64_t count = min64(PIECE_PIXELS, nearest->pixels - first);
        if (!read_piece(nearest, first, count, error))
            return false;
        for (int64_t i = 0; i < count; i++) {
            if (isnan(piece->distances[i]))
                continue;
            NearestGroup *search = &nearest->searches[piece->groups[i]];
            const uint32_t byte = (piece->bits[i] ^ search->threshold) >> shift;
            if (byte <= UINT8_MAX)
                search->histogram[byte]++;
        }
    }
    for (NearestGroup *search = nearest->searches; search < nearest->searches + nearest->groups; search++) {
        uint32_t byte = 0;
        while (byte < UINT8_MAX && search->histogram[byte] < search->wanted)
            search->wanted -= search->histogram[byte++];
        search->threshold |= byte << shift;
        memset(search->histogram, 0, sizeof search->histogram);
    }
    return true;
}

// By now `wanted` counts only pixels that lie on the threshold.
static bool keeps(NearestGroup *search, uint32_t bits)
{
    if (bits != search->threshold || !search->wanted)
        return bits < search->threshold;
    search->wanted--;
    return true;
}

static bool mark_piece(const Nearest *nearest, int64_t first, int64_t count, int64_t *changes, Error *error)
{
    NearestPiece *piece = nearest->piece;
    if (!read_piece(nearest, first, count, error) ||
        !read_entries(nearest, ARRAY_DROPPED, first, count, piece->dropped, error))
        return false;
    for (int64_t i = 0; i < count; i++) {
        const bool ranked = !isnan(piece->distances[i]);
        const bool dropped = ranked && !keeps(&nearest->searches[piece->groups[i]], piece->bits[i]);
        *changes += ranked && dropped != piece->dropped[i];
        piece->dropped[i] = dropped;
        if (dropped || !ranked)
            piece->groups[i] = NOT_CHOSEN;
    }
    return write_entries(nearest, ARRAY_GROUPS, first, count, piece->groups, error) &&
           write_entries(nearest, ARRAY_DROPPED, first, count, piece->dropped, error);
}

bool nearest_select(const Nearest *nearest, int64_t *changes, Error *error)
{
    for (int64_t group = 0; group < nearest->groups; group++)
        nearest->searches[group].threshold = 0;
    for (int shift = 24; shift >= 0; shift -= 8)
        if (!find_byte(nearest, shift, error))
            return false;
    *changes = 0;
    for (int64_t first = 0; first < nearest->pixels; first += PIECE_PIXELS)
        if (!mark_piece(nearest, first, min64(PIECE_PIXELS, nearest->pixels - first), changes, error))
            return false;
    return true;
}
