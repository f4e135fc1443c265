// A float that is not negative has the order of its bits. So a group's threshold is found a byte at a time,
// from a histogram of the distances that share the bytes found so far.
#include "engine/sums/nearest.h"

#include "io/common/temporary.h"
#include "stream/layers.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_PIXELS = 8192, ENTRY_BYTES = 4 };

// The file has these one after another, each with an entry for every pixel.
typedef enum { ARRAY_DISTANCES, ARRAY_GROUPS, ARRAY_DROPPED, ARRAYS } NearestArray;

typedef struct NearestPiece {
    union {
        float distances[PIECE_PIXELS];
        uint32_t bits[PIECE_PIXELS];
    };
    int32_t groups[PIECE_PIXELS];
    int32_t dropped[PIECE_PIXELS];
} NearestPiece;

static bool disk_failed(const Nearest *nearest, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: cannot keep the distances for --trim in %s: %s; set TMPDIR to a folder with room",
                nearest->origin, temporary_folder(), strerror(errno));
}

static bool read_entries(const Nearest *nearest, NearestArray array, int64_t first, int64_t count,
                         void *entries, Error *error)
{
    const int64_t offset = (array * nearest->pixels + first) * ENTRY_BYTES;
    return temporary_read(nearest->descriptor, offset, count * ENTRY_BYTES, entries) ||
           disk_failed(nearest, error);
}

static bool write_entries(const Nearest *nearest, NearestArray array, int64_t first, int64_t count,
                          const void *entries, Error *error)
{
    const int64_t offset = (array * nearest->pixels + first) * ENTRY_BYTES;
    return temporary_write(nearest->descriptor, offset, count * ENTRY_BYTES, entries) ||
           disk_failed(nearest, error);
}

int64_t nearest_fixed_bytes(void)
{
    return sizeof(NearestPiece);
}

bool nearest_open(Nearest *nearest, const char *origin, int64_t pixels, int64_t groups, Arena *arena,
                  Error *error)
{
    *nearest = (Nearest){origin, temporary_open(), .pixels = pixels, .groups = groups};
    if (nearest->descriptor < 0 || ftruncate(nearest->descriptor, ARRAYS * pixels * ENTRY_BYTES) != 0)
        return disk_failed(nearest, error);
    nearest->searches = arena_alloc(arena, groups, sizeof *nearest->searches, error);
    nearest->piece = arena_alloc(arena, 1, sizeof *nearest->piece, error);
    return nearest->searches && nearest->piece;
}

void nearest_close(const Nearest *nearest)
{
    if (nearest->descriptor >= 0)
        close(nearest->descriptor);
}

// How many of a window's pixels lie together in the file.
static int64_t run_length(const NearestPart *part, Window window)
{
    return window.samples == part->window.samples ? window.lines * window.samples : window.samples;
}

// Of the window's pixel `index`, which starts a line.
static int64_t place_in_file(const NearestPart *part, Window window, int64_t index)
{
    const int64_t line = window.line + index / window.samples - part->window.line;
    return part->first + line * part->window.samples + window.sample - part->window.sample;
}

static bool put(const Ranking *ranking, Window window, const float *distances, const int32_t *groups,
                Error *error)
{
    const NearestPart *part = (const NearestPart *)ranking;
    const int64_t length = run_length(part, window);
    for (int64_t i = 0; i < window.lines * window.samples; i += length) {
        const int64_t first = place_in_file(part, window, i);
        if (!write_entries(part->nearest, ARRAY_DISTANCES, first, length, distances + i, error))
            return false;
        if (!write_entries(part->nearest, ARRAY_GROUPS, first, length, groups + i, error))
            return false;
    }
    return true;
}

static bool choose(const Ranking *ranking, Window window, int32_t *groups, Error *error)
{
    const NearestPart *part = (const NearestPart *)ranking;
    const int64_t length = run_length(part, window);
    for (int64_t i = 0; i < window.lines * window.samples; i += length)
        if (!read_entries(part->nearest, ARRAY_GROUPS, place_in_file(part, window, i), length, groups + i,
                          error))
            return false;
    return true;
}

NearestPart nearest_part(const Nearest *nearest, int64_t first, Window window)
{
    return (NearestPart){{put, choose}, nearest, first, window};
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
