#include "engine/sums/ranks.h"

#include "core/join.h"

#include <string.h>

// What must match before arrays of an agreed size are sent.
typedef struct {
    int64_t bands, groups, parts, exact;
} SumsShape;

typedef struct {
    const Ranks *ranks;
    int rank;
    bool exact;
} Sender;

static SumsShape shape_of(const Sums *sums)
{
    return (SumsShape){sums->header.bands, sums->held_groups, sums->part_count, sums->moments->exact};
}

static void send_sums(const Ranks *ranks, const Sums *sums, int64_t bytes, int to)
{
    const SumsShape shape = shape_of(sums);
    ranks->send(&shape, sizeof shape, to);
    ranks->send(&bytes, sizeof bytes, to);
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        ranks->send(part, sizeof *part, to);
        ranks->send(part->counts.invalid, shape.bands * (int64_t)sizeof(int64_t), to);
        ranks->send(part->counts.live, shape.bands, to);
        ranks->send(part->counts.marks, shape.bands, to);
    }
    for (const Moments *moments = sums->moments; moments < sums->moments + sums->held_groups; moments++) {
        ranks->send(&moments->live_bands, sizeof moments->live_bands, to);
        ranks->send(moments->cells, moments_bytes(shape.bands), to);
    }
}

// The groups arrive in the order in which they are asked for.
static bool receive_moments(const void *user, int64_t group, Moments *moments, Error *error)
{
    (void)group;
    (void)error;
    const Sender *sender = user;
    moments->exact = sender->exact;
    sender->ranks->receive(&moments->live_bands, sizeof moments->live_bands, sender->rank);
    sender->ranks->receive(moments->cells, moments_bytes(moments->bands), sender->rank);
    return true;
}

// `room` holds the arrays of one part's counts.
static bool receive_sums(const Ranks *ranks, Sums *sums, int64_t *bytes, int from, PixelCounts room,
                         Error *error)
{
    const SumsShape own = shape_of(sums);
    SumsShape other;
    ranks->receive(&other, sizeof other, from);
    if (memcmp(&own, &other, sizeof own) != 0)
        return FAIL(error, STATUS_FILE, "%s: rank %d sees other bands or groups in it", sums->header.origin,
                    from);
    int64_t more_bytes = 0;
    ranks->receive(&more_bytes, sizeof more_bytes, from);
    *bytes += more_bytes;
    for (Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        Coverage more;
        ranks->receive(&more, sizeof more, from);
        if (more.identity != part->identity || more.selection != part->selection)
            return FAIL(error, STATUS_FILE, "%s: is another file on the machine of rank %d", part->path,
                        from);
        more.counts.invalid = room.invalid;
        more.counts.live = room.live;
        more.counts.marks = room.marks;
        ranks->receive(more.counts.invalid, own.bands * (int64_t)sizeof(int64_t), from);
        ranks->receive(more.counts.live, own.bands, from);
        ranks->receive(more.counts.marks, own.bands, from);
        join_lines(part, &more);
    }
    const Sender sender = {ranks, from, own.exact};
    const Addend addend = {sums->header.ids, own.groups, own.exact, .read = receive_moments, .user = &sender};
    return join_moments(sums, addend, error);
}

// The sums go up a binomial tree, whose fixed order makes the rounding repeat.
bool ranks_reduce(const Ranks *ranks, Sums *sums, int64_t *bytes, Error *error)
{
    Arena arena = {0};
    PixelCounts room;
    bool ok = counts_init(&room, sums->header.bands, &arena, error);
    for (int step = 1; ok && step < ranks->size; step *= 2) {
        if (ranks->rank & step) {
            send_sums(ranks, sums, *bytes, ranks->rank - step);
            break;
        }
        if (ranks->rank + step < ranks->size)
            ok = receive_sums(ranks, sums, bytes, ranks->rank + step, room, error);
    }
    arena_free(&arena);
    return ok;
}
