// A float that is not negative has the order of its bits. So a group's threshold is found a byte at a time,
// from a histogram of the distances that share the bytes found so far.
#include "engine/model/nearest.h"

#include "stream/layers.h"

#include <math.h>
#include <string.h>

enum { PIECE_PIXELS = 8192 };
#define SLACK 1e-6 // covers the rounding of a distance to float32

// The file has one line of all the pixels, with a band for each of these.
typedef enum { DISTANCES, CHOSEN, LOWEST, HIGHEST, GROUPS, STANDINGS, ARRAYS } NearestArray;

#define ARRAY(name) (1U << (name))

typedef union {
    float real;
    uint32_t bits;
    int32_t whole;
} Entry;

typedef struct NearestPiece {
    int64_t count;
    Entry arrays[ARRAYS][PIECE_PIXELS];
} NearestPiece;

static TempCube part_of(const Nearest *nearest, NearestArray array, int64_t first, Window window)
{
    return temp_cube_part(nearest->file, array * nearest->pixels + first, window);
}

typedef void PieceVisitor(const Nearest *nearest, NearestPiece *piece, void *user);

// Goes through the file a piece at a time. `reads` and `writes` are sets of arrays.
static bool visit_pieces(const Nearest *nearest, unsigned reads, unsigned writes, PieceVisitor *visit,
                         void *user, Error *error)
{
    NearestPiece *piece = nearest->piece;
    for (int64_t first = 0; first < nearest->pixels; first += PIECE_PIXELS) {
        piece->count = min64(PIECE_PIXELS, nearest->pixels - first);
        TempCube parts[ARRAYS];
        for (NearestArray array = 0; array < ARRAYS; array++) {
            parts[array] = part_of(nearest, array, first, (Window){0, 1, 0, piece->count});
            if (reads & ARRAY(array) &&
                !temp_cube_read(&parts[array], parts[array].window, piece->arrays[array], error))
                return false;
        }
        visit(nearest, piece, user);
        for (NearestArray array = 0; array < ARRAYS; array++)
            if (writes & ARRAY(array) &&
                !temp_cube_write(&parts[array], parts[array].window, piece->arrays[array], error))
                return false;
    }
    return true;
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
    return (NearestPart){part_of(nearest, DISTANCES, first, window), part_of(nearest, CHOSEN, first, window)};
}

// The new distances of some pixels lie in a range, and so does the new threshold.
typedef struct {
    float least, most, shift; // as in a Stretch, with slack
    float lowest_threshold, highest_threshold;
    int64_t count;
} Doubt;

static inline float shrunk(const Doubt *doubt, float distance)
{
    const float root = sqrtf(distance) * doubt->least - doubt->shift;
    return root < 0 ? 0 : root * root;
}

static inline float grown(const Doubt *doubt, float distance)
{
    const float root = sqrtf(distance) * doubt->most + doubt->shift;
    return root * root;
}

static void widen(const Nearest *nearest, NearestPiece *piece, void *user)
{
    (void)nearest;
    Doubt *doubt = user;
    for (int64_t i = 0; i < piece->count; i++) {
        const float lowest = piece->arrays[LOWEST][i].real = shrunk(doubt, piece->arrays[LOWEST][i].real);
        const float highest = piece->arrays[HIGHEST][i].real = grown(doubt, piece->arrays[HIGHEST][i].real);
        const bool doubtful = (highest >= doubt->lowest_threshold) & (lowest <= doubt->highest_threshold);
        piece->arrays[CHOSEN][i].whole = doubtful ? 0 : NOT_CHOSEN;
        doubt->count += doubtful;
    }
}

int64_t nearest_choose_doubtful(const Nearest *nearest, Stretch stretch, Error *error)
{
    Doubt doubt = {(float)(stretch.least * (1 - SLACK)), (float)(stretch.most * (1 + SLACK)),
                   .shift = (float)(stretch.shift * (1 + SLACK))};
    const Entry threshold = {.bits = nearest->searches->threshold};
    doubt.lowest_threshold = shrunk(&doubt, threshold.real);
    doubt.highest_threshold = grown(&doubt, threshold.real);
    const unsigned range = ARRAY(LOWEST) | ARRAY(HIGHEST);
    return visit_pieces(nearest, range, range | ARRAY(CHOSEN), widen, &doubt, error) ? doubt.count : -1;
}

static void take_all(const Nearest *nearest, NearestPiece *piece, void *user)
{
    (void)nearest;
    (void)user;
    memcpy(piece->arrays[LOWEST], piece->arrays[DISTANCES], sizeof piece->arrays[LOWEST]);
    memcpy(piece->arrays[HIGHEST], piece->arrays[DISTANCES], sizeof piece->arrays[HIGHEST]);
    memcpy(piece->arrays[GROUPS], piece->arrays[CHOSEN], sizeof piece->arrays[GROUPS]);
}

static void take_doubtful(const Nearest *nearest, NearestPiece *piece, void *user)
{
    (void)nearest;
    (void)user;
    for (int64_t i = 0; i < piece->count; i++)
        if (!isnan(piece->arrays[DISTANCES][i].real))
            piece->arrays[LOWEST][i] = piece->arrays[HIGHEST][i] = piece->arrays[DISTANCES][i];
}

// Any other pixel's range lies on one side of the threshold, so its lowest distance ranks it as well as its
// own.
static void count_bytes(const Nearest *nearest, NearestPiece *piece, void *user)
{
    const int shift = *(const int *)user;
    for (int64_t i = 0; i < piece->count; i++) {
        const Entry distance = piece->arrays[LOWEST][i];
        if (isnan(distance.real))
            continue;
        NearestGroup *search = &nearest->searches[piece->arrays[GROUPS][i].whole];
        const uint32_t byte = (distance.bits ^ search->threshold) >> shift;
        if (byte <= UINT8_MAX)
            search->histogram[byte]++;
    }
}

// Finds the byte of each threshold that starts at bit `shift`, and takes the pixels below it off `wanted`.
static bool find_byte(const Nearest *nearest, int shift, Error *error)
{
    if (!visit_pieces(nearest, ARRAY(LOWEST) | ARRAY(GROUPS), 0, count_bytes, &shift, error))
        return false;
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

static void settle(const Nearest *nearest, NearestPiece *piece, void *user)
{
    Moves *moves = user;
    for (int64_t i = 0; i < piece->count; i++) {
        const Entry distance = piece->arrays[LOWEST][i];
        uint32_t *standing = &piece->arrays[STANDINGS][i].bits;
        const bool was_out = *standing & (PIXEL_DROPPED | PIXEL_LEFT);
        if (isnan(distance.real))
            *standing = 0;
        else if (keeps(&nearest->searches[piece->arrays[GROUPS][i].whole], distance.bits))
            *standing = was_out ? PIXEL_ENTERED : PIXEL_KEPT;
        else
            *standing = was_out ? PIXEL_DROPPED : PIXEL_LEFT;
        moves->entered += *standing == PIXEL_ENTERED;
        moves->left += *standing == PIXEL_LEFT;
    }
}

bool nearest_select(const Nearest *nearest, bool all_scored, Moves *moves, Error *error)
{
    const unsigned range = ARRAY(LOWEST) | ARRAY(HIGHEST);
    if (all_scored ? !visit_pieces(nearest, ARRAY(DISTANCES) | ARRAY(CHOSEN), range | ARRAY(GROUPS), take_all,
                                   NULL, error)
                   : !visit_pieces(nearest, ARRAY(DISTANCES) | range, range, take_doubtful, NULL, error))
        return false;
    for (int64_t group = 0; group < nearest->groups; group++)
        nearest->searches[group].threshold = 0;
    for (int shift = 24; shift >= 0; shift -= 8)
        if (!find_byte(nearest, shift, error))
            return false;
    *moves = (Moves){0};
    return visit_pieces(nearest, ARRAY(LOWEST) | ARRAY(GROUPS) | ARRAY(STANDINGS), ARRAY(STANDINGS), settle,
                        moves, error);
}

static void choose(const Nearest *nearest, NearestPiece *piece, void *user)
{
    (void)nearest;
    const unsigned standings = *(const unsigned *)user;
    for (int64_t i = 0; i < piece->count; i++)
        piece->arrays[CHOSEN][i].whole =
            piece->arrays[STANDINGS][i].bits & standings ? piece->arrays[GROUPS][i].whole : NOT_CHOSEN;
}

bool nearest_choose(const Nearest *nearest, unsigned standings, Error *error)
{
    return visit_pieces(nearest, ARRAY(GROUPS) | ARRAY(STANDINGS), ARRAY(CHOSEN), choose, &standings, error);
}
