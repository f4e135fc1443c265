// A float that is not negative has the order of its bits. So a group's threshold is found a byte at a time,
// from a histogram of the distances that share the bytes found so far.
#include "engine/model/nearest.h"

#include "core/samples.h"
#include "stream/layers.h"

#include <math.h>
#include <string.h>

enum { PIECE_PIXELS = 8192 };
enum { STEPS_AHEAD = 3 }; // Near pixels are those that so many more steps like the last could make doubtful.
#define SLACK 1e-6        // covers the rounding of a distance to float32

// The file has one line of all the pixels, with a band for each of these.
typedef enum { DISTANCES, CHOSEN, LOWEST, HIGHEST, GROUPS, STANDINGS, ARRAYS } NearestArray;

// While a search is split, the distances hold each near pixel's place, and NOT_CHOSEN for the others.
#define PLACES DISTANCES

#define ARRAY(name) (1U << (name))
#define RANGE (ARRAY(LOWEST) | ARRAY(HIGHEST))

typedef union {
    float real;
    uint32_t bits;
    int32_t whole;
} Entry;

_Static_assert(ARRAYS * sizeof(Entry) == NEAREST_PIXEL_BYTES, "the header has the size of a pixel");

typedef struct NearestPiece {
    int64_t count;
    Entry arrays[ARRAYS][PIECE_PIXELS];
} NearestPiece;

static TempCube part_of(const Nearest *nearest, NearestArray array, int64_t first, Window window)
{
    return temp_cube_part(nearest->file, array * nearest->pixels + first, window);
}

// Reads or writes a set of arrays, for the piece's count of pixels from `first` on.
static bool move_piece(const Nearest *nearest, NearestPiece *piece, int64_t first, unsigned arrays,
                       bool writes, Error *error)
{
    for (NearestArray array = 0; piece->count && array < ARRAYS; array++) {
        const TempCube part = part_of(nearest, array, first, (Window){0, 1, 0, piece->count});
        if (arrays & ARRAY(array) &&
            !(writes ? temp_cube_write(&part, part.window, piece->arrays[array], error)
                     : temp_cube_read(&part, part.window, piece->arrays[array], error)))
            return false;
    }
    return true;
}

typedef void PieceVisitor(const Nearest *nearest, NearestPiece *piece, void *user);

// Goes through the file a piece at a time, until `error` is set. `reads` and `writes` are sets of arrays.
static bool visit_pieces(const Nearest *nearest, unsigned reads, unsigned writes, PieceVisitor *visit,
                         void *user, Error *error)
{
    NearestPiece *piece = nearest->piece;
    for (int64_t first = 0; !error->status && first < nearest->pixels; first += PIECE_PIXELS) {
        piece->count = min64(PIECE_PIXELS, nearest->pixels - first);
        if (!move_piece(nearest, piece, first, reads, false, error))
            return false;
        visit(nearest, piece, user);
        move_piece(nearest, piece, first, writes, true, error);
    }
    return !error->status;
}

int64_t nearest_fixed_bytes(void)
{
    return 2 * sizeof(NearestPiece);
}

static TempCube *open_file(int64_t pixels, Error *error)
{
    const TempLayout layout = {
        {.path = "the distances of ⟦--trim⟧", .type = TYPE_INT32}, {0, 1, 0, pixels}, .bands = ARRAYS};
    return temp_cube_open(&layout, error);
}

bool nearest_open(Nearest *nearest, int64_t pixels, int64_t groups, Arena *arena, Error *error)
{
    *nearest = (Nearest){open_file(pixels, error), .pixels = pixels, .groups = groups};
    nearest->searches = arena_alloc(arena, groups, sizeof *nearest->searches, error);
    nearest->piece = arena_alloc(arena, 2, sizeof *nearest->piece, error); // the second is for a split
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

// A Stretch with slack, in the precision of the distances.
typedef struct {
    float least, most, shift;
} Widening;

static Widening widening_of(Stretch stretch)
{
    return (Widening){(float)(stretch.least * (1 - SLACK)), (float)(stretch.most * (1 + SLACK)),
                      (float)(stretch.shift * (1 + SLACK))};
}

static inline DistanceRange widened(DistanceRange range, Widening by)
{
    const float lowest = sqrtf(range.lowest) * by.least - by.shift,
                highest = sqrtf(range.highest) * by.most + by.shift;
    return (DistanceRange){lowest < 0 ? 0 : lowest * lowest, highest * highest};
}

static inline bool overlap(DistanceRange a, DistanceRange b)
{
    return (a.highest >= b.lowest) & (a.lowest <= b.highest);
}

static inline DistanceRange range_at(const NearestPiece *piece, int64_t i)
{
    return (DistanceRange){piece->arrays[LOWEST][i].real, piece->arrays[HIGHEST][i].real};
}

static inline DistanceRange widen_at(NearestPiece *piece, int64_t i, Widening by)
{
    const DistanceRange range = widened(range_at(piece, i), by);
    piece->arrays[LOWEST][i].real = range.lowest;
    piece->arrays[HIGHEST][i].real = range.highest;
    return range;
}

// Where the one group's threshold lies after the change.
static DistanceRange next_threshold(const Nearest *nearest, Widening by)
{
    const Entry threshold = {.bits = nearest->searches->threshold};
    return widened((DistanceRange){threshold.real, threshold.real}, by);
}

typedef struct {
    Widening by;
    DistanceRange threshold;
    Doubt *doubt;
} Doubting;

VECTORISED static void find_doubtful(const Nearest *nearest, NearestPiece *piece, void *user)
{
    (void)nearest;
    const Doubting given = *(const Doubting *)user;
    const DistanceRange reach = given.doubt->reach;
    int32_t doubtful = 0, near = 0;
    for (int64_t i = 0, count = piece->count; i < count; i++) {
        const DistanceRange range = widen_at(piece, i, given.by);
        piece->arrays[CHOSEN][i].whole = overlap(range, given.threshold) ? 0 : NOT_CHOSEN;
        doubtful += overlap(range, given.threshold);
        near += overlap(range, reach);
    }
    given.doubt->doubtful += doubtful;
    given.doubt->near += near;
}

bool nearest_choose_doubtful(const Nearest *nearest, Stretch stretch, Doubt *doubt, Error *error)
{
    const Widening by = widening_of(stretch);
    *doubt = (Doubt){.reach = next_threshold(nearest, by)};
    Doubting doubting = {by, doubt->reach, doubt};
    // Slack on both sides keeps the threshold within reach, even where the change only shrinks or only grows.
    const float most = fmaxf(by.most, 1 / by.least);
    for (int step = 0; step < STEPS_AHEAD; step++)
        doubt->reach = widened(doubt->reach, (Widening){1 / most, most, by.shift});
    return visit_pieces(nearest, RANGE, RANGE | ARRAY(CHOSEN), find_doubtful, &doubting, error);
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
    if (all_scored ? !visit_pieces(nearest, ARRAY(DISTANCES) | ARRAY(CHOSEN), RANGE | ARRAY(GROUPS), take_all,
                                   NULL, error)
                   : !visit_pieces(nearest, ARRAY(DISTANCES) | RANGE, RANGE, take_doubtful, NULL, error))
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

// The arrays that a near pixel takes along to its own search, and brings back.
static const NearestArray carried[] = {LOWEST, HIGHEST, STANDINGS};
#define CARRIED (RANGE | ARRAY(STANDINGS))

typedef struct {
    const Nearest *near;
    DistanceRange reach;
    Widening by;
    int64_t placed, kept; // so far
    Error *error;
} Transfer;

static void send_near(const Nearest *whole, NearestPiece *piece, void *user)
{
    Transfer *transfer = user;
    NearestPiece *near = whole->piece + 1;
    near->count = 0;
    for (int64_t i = 0; i < piece->count; i++) {
        const bool is_near = overlap(range_at(piece, i), transfer->reach);
        near->arrays[CHOSEN][near->count] = piece->arrays[CHOSEN][i];
        piece->arrays[CHOSEN][i].whole = is_near ? 0 : NOT_CHOSEN;
        piece->arrays[PLACES][i].whole = is_near ? (int32_t)(transfer->placed + near->count) : NOT_CHOSEN;
        if (!is_near)
            continue;
        transfer->kept += (piece->arrays[STANDINGS][i].bits & PIXEL_IN) != 0;
        for (size_t j = 0; j < COUNT_OF(carried); j++)
            near->arrays[carried[j]][near->count] = piece->arrays[carried[j]][i];
        near->count++;
    }
    move_piece(transfer->near, near, transfer->placed, CARRIED | ARRAY(CHOSEN), true, transfer->error);
    transfer->placed += near->count;
}

bool nearest_split(const Nearest *whole, const Doubt *doubt, NearSearch *near, Error *error)
{
    *near = (NearSearch){*whole, .gap = doubt->reach, .stretch = NO_STRETCH};
    near->nearest.pixels = doubt->near;
    near->nearest.file = open_file(doubt->near, error);
    Transfer transfer = {&near->nearest, doubt->reach, .error = error};
    const bool ok = visit_pieces(whole, CARRIED | ARRAY(CHOSEN), ARRAY(CHOSEN) | ARRAY(PLACES), send_near,
                                 &transfer, error);
    near->kept = transfer.kept;
    return ok;
}

static void choose_far(const Nearest *nearest, NearestPiece *piece, void *user)
{
    (void)nearest;
    (void)user;
    for (int64_t i = 0; i < piece->count; i++) {
        const bool is_far = piece->arrays[PLACES][i].whole == NOT_CHOSEN;
        piece->arrays[CHOSEN][i].whole =
            is_far && piece->arrays[STANDINGS][i].bits & PIXEL_IN ? 0 : NOT_CHOSEN;
    }
}

bool nearest_choose_far(const Nearest *whole, Error *error)
{
    return visit_pieces(whole, ARRAY(PLACES) | ARRAY(STANDINGS), ARRAY(CHOSEN), choose_far, NULL, error);
}

bool nearest_follows(NearSearch *near, Stretch stretch)
{
    const Widening by = widening_of(stretch);
    // The highest of the pixels below the gap may rise, and the lowest of those above it may fall.
    const DistanceRange edges = widened((DistanceRange){near->gap.highest, near->gap.lowest}, by);
    const DistanceRange threshold = next_threshold(&near->nearest, by);
    if (!(edges.highest < threshold.lowest && threshold.highest < edges.lowest))
        return false;
    near->gap = (DistanceRange){edges.highest, edges.lowest};
    near->stretch = stretch_then(near->stretch, stretch);
    return true;
}

static void fetch_near(const Nearest *whole, NearestPiece *piece, void *user)
{
    Transfer *transfer = user;
    NearestPiece *near = whole->piece + 1;
    near->count = min64(PIECE_PIXELS, transfer->near->pixels - transfer->placed);
    move_piece(transfer->near, near, transfer->placed, CARRIED, false, transfer->error);
    for (int64_t i = 0, taken = 0; i < piece->count; i++) {
        widen_at(piece, i, transfer->by);
        if (piece->arrays[PLACES][i].whole == NOT_CHOSEN)
            continue;
        for (size_t j = 0; j < COUNT_OF(carried); j++)
            piece->arrays[carried[j]][i] = near->arrays[carried[j]][taken];
        taken++;
        transfer->placed++;
    }
}

bool nearest_rejoin(const Nearest *whole, const NearSearch *near, Error *error)
{
    Transfer transfer = {&near->nearest, .by = widening_of(near->stretch), .error = error};
    return visit_pieces(whole, CARRIED | ARRAY(PLACES), CARRIED, fetch_near, &transfer, error);
}
