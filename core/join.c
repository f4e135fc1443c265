#include "core/join.h"

#include "core/coverage.h"

#include <string.h>

bool class_names_copy(ClassNames *copy, ClassNames names, Arena *arena, Error *error)
{
    const char **items = names.count ? arena_alloc(arena, names.count, sizeof *items, error) : NULL;
    for (int64_t i = 0; !error->status && i < names.count; i++)
        items[i] = arena_copy(arena, names.items[i], (int64_t)strlen(names.items[i]) + 1, 1, error);
    *copy = (ClassNames){items, error->status ? 0 : names.count};
    return !error->status;
}

bool header_copy(SumsHeader *copy, const SumsHeader *header, Arena *arena, Error *error)
{
    const int64_t bands = header->bands;
    *copy = *header;
    copy->origin = arena_format(arena, error, "%s", header->origin);
    copy->source_bands = arena_copy(arena, header->source_bands, bands, sizeof(int64_t), error);
    copy->gains = arena_copy(arena, header->gains, bands, sizeof(double), error);
    copy->offsets = arena_copy(arena, header->offsets, bands, sizeof(double), error);
    copy->ids = arena_copy(arena, header->ids, header->groups, sizeof(int64_t), error);
    if (header->wavelengths)
        copy->wavelengths = arena_copy(arena, header->wavelengths, bands, sizeof(double), error);
    return class_names_copy(&copy->names, header->names, arena, error);
}

bool join_check_trim(const SumsHeader *own, const SumsHeader *header, Error *error)
{
    if (own->trim == 0 && header->trim == 0)
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: was summed with ⟦--trim⟧, so it cannot be joined with %s; trim all the cubes in one "
                "run, with ⟦--pool⟧",
                own->trim > 0 ? own->origin : header->origin, own->trim > 0 ? header->origin : own->origin);
}

// Says whether the header can be joined, and how many groups it would add.
static bool check_header(const Sums *into, const SumsHeader *header, int64_t *added, Error *error)
{
    const SumsHeader *own = &into->header;
    if (into->part_count && !join_check_trim(own, header, error))
        return false;
    const char *what = headers_difference(own, header);
    if (what)
        return FAIL(error, STATUS_FILE, "%s: differs from %s in its %s%s; only like pixels can be joined",
                    header->origin, own->origin, what, headers_band_difference(header, own).text);
    *added = 0;
    if (headers_share_ids(own, header))
        return true;
    for (int64_t group = 0; group < header->groups; group++)
        *added += find_rising(own->ids, own->groups, header->ids[group]) < 0;
    if (own->groups + *added > MAX_GROUPS)
        return FAIL(error, STATUS_FILE, "%s: brings the groups past the limit of %d", header->origin,
                    MAX_GROUPS);
    return true;
}

static bool make_room_for_groups(Sums *sums, int64_t added, Error *error)
{
    const int64_t groups = sums->header.groups;
    if (!added || groups + added <= sums->group_capacity)
        return true;
    const int64_t capacity = max64(groups + added, 2 * sums->group_capacity);
    int64_t *ids = arena_alloc(&sums->arena, capacity, sizeof *ids, error);
    Moments *moments = sums->moments ? arena_alloc(&sums->arena, capacity, sizeof *moments, error) : NULL;
    if (!ids || (sums->moments && !moments))
        return false;
    for (int64_t i = 0; i < groups; i++)
        ids[i] = sums->header.ids[i];
    sums->header.ids = sums->growing_ids = ids;
    if (sums->moments)
        sums->moments = memcpy(moments, sums->moments, (size_t)groups * sizeof *moments);
    sums->group_capacity = capacity;
    return true;
}

// Turns sums of stored values into sums of scaled values.
static void rescale(Sums *sums)
{
    SumsHeader *header = &sums->header;
    const Scaling scaling = header_scaling(header);
    for (int64_t group = 0; group < sums->held_groups; group++)
        moments_rescale(&sums->moments[group], &scaling);
    // header_copy has given the sums their own gains and offsets.
    for (int64_t band = 0; band < header->bands; band++) {
        ((double *)header->gains)[band] = 1;
        ((double *)header->offsets)[band] = 0;
    }
    header->scale_factor = 1;
    header->scaled = header->rescaled = true;
    if (header->arithmetic == ARITHMETIC_EXACT)
        header->arithmetic = ARITHMETIC_DOUBLE;
}

static bool must_rescale(const SumsHeader *own, const SumsHeader *header)
{
    return !own->rescaled && (header->rescaled || !headers_share_scaling(own, header));
}

// Takes in a header that has been checked. Its `added` new groups are put in their places, from the last.
// `empty` has their moments, if `into` holds any.
static void take_header(Sums *into, const SumsHeader *header, int64_t added, const Moments *empty)
{
    if (must_rescale(&into->header, header))
        rescale(into);
    if (header->arithmetic == ARITHMETIC_DOUBLE)
        into->header.arithmetic = ARITHMETIC_DOUBLE;
    into->header.turned &= header->turned;
    into->header.storage = (ValueStorage)max64(into->header.storage, header->storage);
    int64_t *ids = into->growing_ids;
    int64_t own = into->header.groups - 1, other = header->groups - 1;
    into->header.groups += added;
    while (added) {
        const int64_t place = own + added;
        if (own >= 0 && ids[own] >= header->ids[other]) {
            other -= ids[own] == header->ids[other];
            ids[place] = ids[own];
            if (empty)
                into->moments[place] = into->moments[own];
            own--;
        } else {
            added--;
            ids[place] = header->ids[other--];
            if (empty)
                into->moments[place] = empty[added];
        }
    }
}

bool join_header(Sums *into, const SumsHeader *header, Error *error)
{
    if (!into->header.bands)
        return header_copy(&into->header, header, &into->arena, error);
    int64_t added = 0;
    if (!check_header(into, header, &added, error) || !make_room_for_groups(into, added, error))
        return false;
    take_header(into, header, added, NULL);
    return true;
}

bool join_check_pixels(const Sums *into, int64_t more, const char *origin, Error *error)
{
    return into->added_pixels + more <= MAX_PIXELS ||
           FAIL(error, STATUS_FILE, "%s: brings the pixels past the limit of 2^46", origin);
}

void join_lines(Coverage *into, const Coverage *from)
{
    counts_merge(&into->counts, &from->counts);
    into->covered.lines += from->covered.lines;
}

static bool make_spare(Sums *sums, Error *error)
{
    if (!sums->spare)
        sums->spare = moments_create(1, sums->header.bands, false, &sums->arena, error);
    return sums->spare;
}

static bool join_group(Sums *into, Moments *total, Addend from, int64_t group, Error *error)
{
    const bool rescales = into->header.rescaled && from.scaling;
    const bool same_kind = total->exact == from.exact && !rescales;
    if (same_kind && !from.read) {
        moments_merge(total, &from.moments[group]);
        return true;
    }
    // The first addend can be read straight into place.
    if (same_kind && !total->live_bands)
        return from.read(from.user, group, total, error);
    if (!make_spare(into, error))
        return false;
    if (!from.read)
        moments_copy(into->spare, &from.moments[group]);
    else if (!from.read(from.user, group, into->spare, error))
        return false;
    if (rescales)
        moments_rescale(into->spare, from.scaling);
    else if (!same_kind)
        moments_make_real(into->spare);
    moments_merge(total, into->spare);
    return true;
}

bool join_moments(Sums *into, Addend from, Error *error)
{
    const int64_t *held_ids = into->header.ids + into->first_group, last_id = held_ids[into->held_groups - 1];
    const int64_t first = lower_bound(from.ids, from.groups, held_ids[0]);
    for (int64_t group = first; group < from.groups && from.ids[group] <= last_id; group++) {
        const int64_t held = find_rising(held_ids, into->held_groups, from.ids[group]);
        if (held >= 0 && !join_group(into, &into->moments[held], from, group, error))
            return false;
    }
    return true;
}

// All that can fail comes before the first change.
static bool add_sums(Sums *into, const Sums *from, Error *error)
{
    SumsHeader *own = &into->header;
    const SumsHeader *header = &from->header;
    const bool exact = own->arithmetic == ARITHMETIC_EXACT,
               adds_exact = header->arithmetic == ARITHMETIC_EXACT;
    int64_t added = 0;
    if (!check_header(into, header, &added, error))
        return false;
    if (!join_check_pixels(into, sums_chosen_pixels(from), from->header.origin, error))
        return false;
    if (!coverage_check_addition(into, from, error) || !make_room_for_groups(into, added, error))
        return false;
    const Moments *empty = added ? moments_create(added, own->bands, exact, &into->arena, error) : NULL;
    if (added && !empty)
        return false;
    const bool converts = (!exact && adds_exact) || own->rescaled || must_rescale(own, header);
    if (converts && !make_spare(into, error))
        return false;
    if (!sums_add_coverage(into, from->parts, from->part_count, error))
        return false;
    take_header(into, header, added, empty);
    into->held_groups = own->groups;
    into->trimmed += from->trimmed;
    if (exact && own->arithmetic != ARITHMETIC_EXACT)
        for (int64_t group = 0; group < own->groups; group++)
            moments_make_real(&into->moments[group]);
    const Scaling scaling = header_scaling(header);
    return join_moments(
        into,
        (Addend){header->ids, header->groups, adds_exact, .moments = from->moments, .scaling = &scaling},
        error);
}

bool join_sums(Sums *into, const Sums *from, Error *error)
{
    if (!from->header.bands)
        return true;
    if (into->header.bands)
        return add_sums(into, from, error);
    if (header_copy(&into->header, &from->header, &into->arena, error) &&
        sums_hold(into, from->header.groups, error) && add_sums(into, from, error))
        return true;
    sums_free(into);
    return false;
}
