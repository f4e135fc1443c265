#include "core/sums.h"

#include "base/redact.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Lets the same wavelengths agree when one header has them in micrometres, or as float32.
#define WAVELENGTH_TOLERANCE 1e-6

enum {
    PART_BYTES = 2048, // a Coverage in a table that doubles, and the paths of its files
    // A group's id is held in the table that finds it, or else in an input, its sums and an output's header.
    GROUP_BYTES = 48,
};

static bool close_values(const double *a, const double *b, int64_t count, double tolerance)
{
    if (!a || !b)
        return a == b;
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(a[i] - b[i]) <= tolerance * fabs(a[i])))
            return false;
    return true;
}

bool header_has_scaling(const SumsHeader *header)
{
    bool scaled = header->scale_factor != 1 && header->scale_factor > 0;
    for (int64_t band = 0; band < header->bands; band++)
        scaled |= header->gains[band] != 1 || header->offsets[band] != 0;
    return scaled;
}

Scaling header_scaling(const SumsHeader *header)
{
    return (Scaling){header->gains, header->noise == NOISE_NONE ? header->offsets : NULL,
                     header->scale_factor};
}

bool header_bands_differ_in_scale(const SumsHeader *header)
{
    bool differ = false;
    for (int64_t band = 1; band < header->bands; band++)
        differ |= header->gains[band] != header->gains[0] || header->offsets[band] != header->offsets[0];
    return differ;
}

bool header_applies_scale(const SumsHeader *header, Toggle asked)
{
    if (header->scaled || asked == TOGGLE_ON)
        return true;
    return asked == TOGGLE_AUTO && !header->unscaled && header_bands_differ_in_scale(header);
}

// A cube that declares no scale may be in physical units, or may have lost its scale when it was copied. Only
// the user can tell.
static bool has_physical_values(const SumsHeader *header)
{
    return header->scaled ? header->scale_factor != UNKNOWN_SCALING
                          : !header->unscaled && header_has_scaling(header);
}

bool headers_can_rescale(const SumsHeader *a, const SumsHeader *b)
{
    return has_physical_values(a) && has_physical_values(b);
}

int64_t header_find_band(const SumsHeader *header, int64_t source_band)
{
    return find_rising(header->source_bands, header->bands, source_band);
}

bool headers_share_bands(const SumsHeader *a, const SumsHeader *b)
{
    return a->cube_bands == b->cube_bands && a->bands == b->bands &&
           memcmp(a->source_bands, b->source_bands, (size_t)a->bands * sizeof *a->source_bands) == 0;
}

bool headers_share_wavelengths(const SumsHeader *a, const SumsHeader *b)
{
    return close_values(a->wavelengths, b->wavelengths, a->bands, WAVELENGTH_TOLERANCE);
}

bool headers_share_scaling(const SumsHeader *a, const SumsHeader *b)
{
    if (a->scale_factor == b->scale_factor)
        return close_values(a->gains, b->gains, a->bands, 0) &&
               close_values(a->offsets, b->offsets, a->bands, 0);
    // A factor may have been folded into the gains, as hsicov.open does.
    for (int64_t i = 0; i < a->bands; i++) {
        const double first[] = {a->gains[i] / a->scale_factor, a->offsets[i] / a->scale_factor};
        const double second[] = {b->gains[i] / b->scale_factor, b->offsets[i] / b->scale_factor};
        if (!close_values(first, second, 2, 0))
            return false;
    }
    return true;
}

bool headers_share_ids(const SumsHeader *a, const SumsHeader *b)
{
    return a->groups == b->groups && memcmp(a->ids, b->ids, (size_t)a->groups * sizeof *a->ids) == 0;
}

BandDifference headers_band_difference(const SumsHeader *a, const SumsHeader *b)
{
    BandDifference difference = {""};
    char *text = difference.text;
    const size_t room = sizeof difference.text;
    if (a->cube_bands != b->cube_bands)
        snprintf(text, room, " (%" PRId64 " against %" PRId64 ")", a->cube_bands, b->cube_bands);
    else if (a->bands != b->bands)
        snprintf(text, room, " (%" PRId64 " chosen against %" PRId64 ")", a->bands, b->bands);
    for (int64_t i = 0; !*text && i < a->bands; i++)
        if (a->source_bands[i] != b->source_bands[i])
            snprintf(text, room, " (band ⟨%" PRId64 "⟩ is chosen in place of ⟨%" PRId64 "⟩)",
                     a->source_bands[i] + 1, b->source_bands[i] + 1);
    for (int64_t i = 0; !*text && a->wavelengths && b->wavelengths && i < a->bands; i++)
        if (!close_values(&a->wavelengths[i], &b->wavelengths[i], 1, WAVELENGTH_TOLERANCE))
            snprintf(text, room, " (band ⟨%" PRId64 "⟩ is at %.8g nm against %.8g)", a->source_bands[i] + 1,
                     a->wavelengths[i], b->wavelengths[i]);
    return difference;
}

const char *arithmetic_name(Arithmetic arithmetic)
{
    static const char *const names[] = {"exact", "float64", "float32 products, float64 sums"};
    return names[arithmetic];
}

const char *headers_difference(const SumsHeader *a, const SumsHeader *b)
{
    if (!headers_share_bands(a, b))
        return "bands";
    if (!headers_share_wavelengths(a, b))
        return a->wavelengths && b->wavelengths ? "wavelengths" : "wavelengths, which only one of them has";
    const bool rescales = a->rescaled || b->rescaled || !headers_share_scaling(a, b);
    if (rescales && !headers_can_rescale(a, b))
        return a->unscaled || b->unscaled ? "scaling, which ⟦--no-scaled⟧ does not apply"
                                          : "scaling, which only one of them declares (sum both with "
                                            "⟦--scaled⟧ if the other is in physical units)";
    if (!rescales && header_applies_scale(a, TOGGLE_AUTO) != header_applies_scale(b, TOGGLE_AUTO))
        return "setting of ⟦--scaled⟧";
    if ((a->arithmetic == ARITHMETIC_SINGLE) != (b->arithmetic == ARITHMETIC_SINGLE))
        return "setting of ⟦--precision⟧";
    if (a->noise != b->noise)
        return "setting of ⟦--noise⟧";
    if (a->grouping != b->grouping || a->column_width != b->column_width ||
        (a->column_width && (a->ids[0] - b->ids[0]) % a->column_width))
        return "groups (⟦--classes⟧ or ⟦--columns⟧)";
    if (!class_names_equal(a->names, b->names))
        return "classes' names (draw all the classes in one file)";
    return NULL;
}

// The slot of last_parts that is this cube's, or else the empty one where it belongs.
static int64_t *find_cube(const Sums *sums, uint64_t identity)
{
    const uint64_t slots = 2 * (uint64_t)sums->part_capacity + 1;
    uint64_t slot = identity % slots;
    while (sums->last_parts[slot] != NO_PART && sums->parts[sums->last_parts[slot]].identity != identity)
        slot = (slot + 1) % slots;
    return &sums->last_parts[slot];
}

int64_t sums_last_part(const Sums *sums, uint64_t identity)
{
    return sums->part_count ? *find_cube(sums, identity) : NO_PART;
}

static void link_part(Sums *sums, int64_t index)
{
    Coverage *part = &sums->parts[index];
    int64_t *last = find_cube(sums, part->identity);
    part->previous = *last;
    if (part->identity)
        *last = index;
}

static bool make_room_for_parts(Sums *sums, int64_t count, Error *error)
{
    if (count <= sums->part_capacity)
        return true;
    const int64_t capacity = max64(count, 2 * sums->part_capacity), slots = 2 * capacity + 1;
    Coverage *parts = arena_alloc(&sums->arena, capacity, sizeof *parts, error);
    int64_t *last_parts = arena_alloc(&sums->arena, slots, sizeof *last_parts, error);
    if (!parts || !last_parts)
        return false;
    for (int64_t i = 0; i < sums->part_count; i++)
        parts[i] = sums->parts[i];
    for (int64_t slot = 0; slot < slots; slot++)
        last_parts[slot] = NO_PART;
    sums->parts = parts;
    sums->last_parts = last_parts;
    sums->part_capacity = capacity;
    for (int64_t i = 0; i < sums->part_count; i++)
        link_part(sums, i);
    return true;
}

static bool copy_part(Sums *sums, Coverage *copy, const Coverage *part, Error *error)
{
    *copy = *part;
    char *path = arena_format(&sums->arena, error, "%s", part->path);
    if (!path || !counts_init(&copy->counts, sums->header.bands, &sums->arena, error))
        return false;
    redact(path);
    copy->path = path;
    if (part->counts.bands)
        counts_merge(&copy->counts, &part->counts);
    return true;
}

bool sums_add_coverage(Sums *sums, const Coverage *parts, int64_t count, Error *error)
{
    if (!make_room_for_parts(sums, sums->part_count + count, error))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!copy_part(sums, &sums->parts[sums->part_count + i], &parts[i], error))
            return false;
    for (int64_t i = 0; i < count; i++) {
        sums->added_pixels += parts[i].counts.chosen;
        link_part(sums, sums->part_count++);
    }
    return true;
}

void sums_free(Sums *sums)
{
    arena_free(&sums->arena);
    *sums = (Sums){0};
}

int64_t sums_table_bytes(const SumsHeader *header, int64_t parts)
{
    const int64_t counts = header->bands * COUNTS_BYTES_PER_BAND;
    return parts * (PART_BYTES + counts) + header->groups * GROUP_BYTES;
}

int64_t sums_chosen_pixels(const Sums *sums)
{
    int64_t chosen = 0;
    for (int64_t i = 0; i < sums->part_count; i++)
        chosen += sums->parts[i].counts.chosen;
    return chosen;
}

bool sums_hold(Sums *sums, int64_t groups, Error *error)
{
    const SumsHeader *header = &sums->header;
    sums->first_group = sums->group_capacity = 0;
    sums->held_groups = groups;
    sums->moments =
        moments_create(groups, header->bands, header->arithmetic == ARITHMETIC_EXACT, &sums->arena, error);
    return sums->moments;
}

int64_t sums_live_bands(const Sums *sums)
{
    int64_t live_bands = 0;
    for (int64_t i = 0; i < sums->part_count; i++)
        live_bands = max64(live_bands, counts_live_bands(&sums->parts[i].counts));
    return live_bands;
}

void sums_settle(const Sums *sums)
{
    const int64_t live_bands = sums_live_bands(sums);
    for (int64_t group = 0; group < sums->held_groups; group++)
        moments_admit(&sums->moments[group], live_bands);
}

bool sums_total_counts(const Sums *sums, PixelCounts *counts, Arena *arena, Error *error)
{
    if (!counts_init(counts, sums->header.bands, arena, error))
        return false;
    for (int64_t i = 0; i < sums->part_count; i++)
        counts_merge(counts, &sums->parts[i].counts);
    return true;
}
