#include "core/coverage.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void format_bands(const SumsHeader *header, const bool *flags, bool wanted, char *text, size_t size)
{
    const int64_t *numbers = header->source_bands;
    size_t used = 0;
    text[0] = '\0';
    for (int64_t first = 0, last; first < header->bands && used < size; first = last + 1) {
        last = first;
        if (flags[first] != wanted)
            continue;
        while (last + 1 < header->bands && flags[last + 1] == wanted &&
               numbers[last + 1] == numbers[last] + 1)
            last++;
        used += (size_t)snprintf(text + used, size - used, "%s%" PRId64, used ? "," : "", numbers[first] + 1);
        if (last > first && used < size)
            used += (size_t)snprintf(text + used, size - used, "-%" PRId64, numbers[last] + 1);
    }
    if (used >= size)
        memcpy(text + size - 4, "...", 4);
}

static bool check_pair(const Coverage *later, const Coverage *earlier, Error *error)
{
    const Window both = window_intersection(later->covered, earlier->covered);
    if (both.lines && both.samples)
        return FAIL(error, STATUS_FILE,
                    "%s: lines ⟨%" PRId64 "-%" PRId64
                    "⟩ would be counted twice, as they overlap %s; give each pixel once",
                    later->path, both.line + 1, both.line + both.lines,
                    strcmp(later->path, earlier->path) != 0 ? earlier->path : "another part of it");
    if (later->selection != earlier->selection)
        return FAIL(error, STATUS_FILE,
                    "%s: its parts were summed with different headers, or settings of ⟦--nodata⟧, "
                    "⟦--valid-min⟧, ⟦--valid-max⟧, ⟦--mask⟧, ⟦--exclude⟧ or ⟦--classes⟧; sum them alike",
                    later->path);
    return true;
}

// Checks `part` against the part of `sums` at `last`, and the earlier parts of the same cube.
static bool check_overlap(const Coverage *part, const Sums *sums, int64_t last, Error *error)
{
    for (int64_t i = last; i != NO_PART; i = sums->parts[i].previous)
        if (!check_pair(part, &sums->parts[i], error))
            return false;
    return true;
}

bool coverage_check_overlap(const Sums *sums, Error *error)
{
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++)
        if (!check_overlap(part, sums, part->previous, error))
            return false;
    return true;
}

static bool refuse_dead_bands(const Sums *sums, const Coverage *a, const Coverage *b, Error *error)
{
    const SumsHeader *header = &sums->header;
    bool everywhere[MAX_BANDS];
    memcpy(everywhere, b->counts.live, (size_t)header->bands);
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++)
        if (counts_live_bands(&part->counts))
            for (int64_t band = 0; band < header->bands; band++)
                everywhere[band] &= part->counts.live[band] && !part->counts.marks[band];
    char dead_a[200], dead_b[200], common[1000], cure[1100] = "they have no live band in common";
    format_bands(header, a->counts.live, false, dead_a, sizeof dead_a);
    format_bands(header, b->counts.live, false, dead_b, sizeof dead_b);
    format_bands(header, everywhere, true, common, sizeof common);
    if (*common)
        snprintf(cure, sizeof cure, "sum them all with ⟦--bands %s⟧", common);
    return FAIL(error, STATUS_FILE,
                "%s: the dead bands of lines ⟨%" PRId64 "-%" PRId64
                "⟩ (⟨%s⟩) differ from those of lines ⟨%" PRId64 "-%" PRId64 "⟩ of %s (⟨%s⟩); %s",
                b->path, b->covered.line + 1, b->covered.line + b->covered.lines, *dead_b ? dead_b : "none",
                a->covered.line + 1, a->covered.line + a->covered.lines, a->path, *dead_a ? dead_a : "none",
                cure);
}

const Coverage *coverage_last_with_pixels(const Sums *sums, int64_t end)
{
    for (int64_t i = end - 1; i >= 0; i--)
        if (counts_live_bands(&sums->parts[i].counts))
            return &sums->parts[i];
    return NULL;
}

bool coverage_check_next_dead_bands(const Sums *sums, int64_t end, const Coverage *next, Error *error)
{
    const Coverage *last = counts_live_bands(&next->counts) ? coverage_last_with_pixels(sums, end) : NULL;
    if (last && memcmp(last->counts.live, next->counts.live, (size_t)sums->header.bands) != 0)
        return refuse_dead_bands(sums, last, next, error);
    return true;
}

bool coverage_check_dead_bands(const Sums *sums, Error *error)
{
    for (int64_t i = 0; i < sums->part_count; i++)
        if (!coverage_check_next_dead_bands(sums, i, &sums->parts[i], error))
            return false;
    return true;
}

bool coverage_check_addition(const Sums *sums, const Sums *more, Error *error)
{
    if (!coverage_check_overlap(more, error) || !coverage_check_dead_bands(more, error))
        return false;
    for (const Coverage *part = more->parts; part < more->parts + more->part_count; part++)
        if (!check_overlap(part, sums, sums_last_part(sums, part->identity), error))
            return false;
    const Coverage *any = coverage_last_with_pixels(more, more->part_count);
    return !any || coverage_check_next_dead_bands(sums, sums->part_count, any, error);
}

// How many of the samples that `part` wants in `line` are covered. Lowers `until` to the next line at which
// that may change.
static int64_t covered_in_line(const Sums *sums, const Coverage *part, int64_t line, int64_t *until)
{
    int64_t samples = 0;
    for (int64_t i = sums_last_part(sums, part->identity); i != NO_PART; i = sums->parts[i].previous) {
        const Window both = window_intersection(sums->parts[i].covered, part->wanted);
        if (!both.lines || both.line + both.lines <= line)
            continue;
        *until = min64(*until, both.line > line ? both.line : both.line + both.lines);
        samples += both.line > line ? 0 : both.samples;
    }
    return samples;
}

// Parts do not overlap, so it is enough to add up their areas.
static bool is_covered(const Sums *sums, const Coverage *part)
{
    if (memcmp(&part->covered, &part->wanted, sizeof(Window)) == 0)
        return true;
    int64_t missing = part->wanted.lines * part->wanted.samples;
    for (int64_t i = sums_last_part(sums, part->identity); i != NO_PART && missing > 0;
         i = sums->parts[i].previous) {
        const Window both = window_intersection(sums->parts[i].covered, part->wanted);
        missing -= both.lines * both.samples;
    }
    return missing <= 0;
}

static bool is_first_shard(const Sums *sums, const Coverage *part)
{
    for (int64_t i = part->previous; i != NO_PART; i = sums->parts[i].previous)
        if (memcmp(&part->wanted, &sums->parts[i].wanted, sizeof(Window)) == 0)
            return false;
    return true;
}

static bool check_lines(const Sums *sums, const Coverage *part, Error *error)
{
    const int64_t end = part->wanted.line + part->wanted.lines;
    for (int64_t line = part->wanted.line; line < end;) {
        int64_t until = end;
        if (covered_in_line(sums, part, line, &until) < part->wanted.samples)
            return FAIL(error, STATUS_FILE, "%s: the shard with lines ⟨%" PRId64 "-%" PRId64 "⟩ is missing",
                        part->path, line + 1, until);
        line = until;
    }
    return true;
}

bool coverage_check_complete(const Sums *sums, Error *error)
{
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        if (!part->identity || !is_first_shard(sums, part) || is_covered(sums, part))
            continue;
        if (!check_lines(sums, part, error))
            return false;
    }
    return true;
}

int64_t coverage_masked(const Coverage *part, Noise noise)
{
    const Halo halo = halo_of_noise(noise);
    const Window wanted = part->wanted;
    const Window paired = {wanted.line, wanted.lines - halo.below, wanted.sample + halo.left,
                           wanted.samples - halo.left - halo.right};
    const Window area = window_intersection(part->covered, paired);
    return max64(0, max64(0, area.lines) * max64(0, area.samples) - part->counts.chosen);
}
