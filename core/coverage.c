#include "core/coverage.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void format_bands(const Subject *subject, const bool *flags, bool wanted, char *text, size_t size)
{
    const int64_t *numbers = subject->source_bands;
    size_t used = 0;
    text[0] = '\0';
    for (int64_t first = 0, last; first < subject->bands && used < size; first = last + 1) {
        last = first;
        if (flags[first] != wanted)
            continue;
        while (last + 1 < subject->bands && flags[last + 1] == wanted &&
               numbers[last + 1] == numbers[last] + 1)
            last++;
        used += (size_t)snprintf(text + used, size - used, "%s%" PRId64, used ? "," : "", numbers[first] + 1);
        if (last > first && used < size)
            used += (size_t)snprintf(text + used, size - used, "-%" PRId64, numbers[last] + 1);
    }
    if (used >= size)
        memcpy(text + size - 4, "...", 4);
}

static Window intersection(Window a, Window b)
{
    const int64_t top = max64(a.line, b.line), left = max64(a.sample, b.sample);
    return (Window){top, max64(0, min64(a.line + a.lines, b.line + b.lines) - top), left,
                    max64(0, min64(a.sample + a.samples, b.sample + b.samples) - left)};
}

static bool same_cube(const Patch *a, const Patch *b)
{
    return a->identity && a->identity == b->identity;
}

bool coverage_check_overlap(const Sums *sums, Error *error)
{
    for (const Patch *a = sums->patches; a < sums->patches + sums->patch_count; a++)
        for (const Patch *b = sums->patches; b < a; b++) {
            if (!same_cube(a, b))
                continue;
            const Window both = intersection(a->covered, b->covered);
            if (both.lines && both.samples)
                return FAIL(error, STATUS_FILE,
                            "%s: lines %" PRId64 "-%" PRId64
                            " would be counted twice, as they overlap %s; give "
                            "each pixel once",
                            a->path, both.line + 1, both.line + both.lines,
                            strcmp(a->path, b->path) != 0 ? b->path : "another part of it");
            if (a->selection != b->selection)
                return FAIL(
                    error, STATUS_FILE,
                    "%s: its parts were summed with different headers, or settings of --nodata, --mask, "
                    "--exclude or --classes; sum them alike",
                    a->path);
        }
    return true;
}

static bool refuse_dead_bands(const Sums *sums, const Patch *a, const Patch *b, Error *error)
{
    const Subject *subject = &sums->subject;
    bool everywhere[MAX_BANDS];
    memcpy(everywhere, a->tally.live, (size_t)subject->bands);
    for (const Patch *patch = sums->patches; patch < sums->patches + sums->patch_count; patch++)
        if (tally_live_bands(&patch->tally))
            for (int64_t band = 0; band < subject->bands; band++)
                everywhere[band] &= patch->tally.live[band];
    char dead_a[200], dead_b[200], cure[1000];
    format_bands(subject, a->tally.live, false, dead_a, sizeof dead_a);
    format_bands(subject, b->tally.live, false, dead_b, sizeof dead_b);
    format_bands(subject, everywhere, true, cure, sizeof cure);
    return FAIL(error, STATUS_FILE,
                "%s: the dead bands of lines %" PRId64 "-%" PRId64 " (%s) differ from those of lines %" PRId64
                "-%" PRId64 " of %s (%s); %s%s",
                b->path, b->covered.line + 1, b->covered.line + b->covered.lines, *dead_b ? dead_b : "none",
                a->covered.line + 1, a->covered.line + a->covered.lines, a->path, *dead_a ? dead_a : "none",
                *cure ? "sum them all with --bands " : "they have no live band in common", cure);
}

bool coverage_check_dead_bands(const Sums *sums, Error *error)
{
    const Patch *first = NULL;
    for (const Patch *patch = sums->patches; patch < sums->patches + sums->patch_count; patch++) {
        if (!tally_live_bands(&patch->tally))
            continue;
        if (!first)
            first = patch;
        if (memcmp(first->tally.live, patch->tally.live, (size_t)sums->subject.bands) != 0)
            return refuse_dead_bands(sums, first, patch, error);
    }
    return true;
}

// How many of the samples that `patch` wants in `line` are covered. Lowers `until` to the next line at which
// that may change.
static int64_t covered_in_line(const Sums *sums, const Patch *patch, int64_t line, int64_t *until)
{
    int64_t samples = 0;
    for (const Patch *other = sums->patches; other < sums->patches + sums->patch_count; other++) {
        const Window part = intersection(other->covered, patch->wanted);
        if (!same_cube(patch, other) || !part.lines || part.line + part.lines <= line)
            continue;
        *until = min64(*until, part.line > line ? part.line : part.line + part.lines);
        samples += part.line > line ? 0 : part.samples;
    }
    return samples;
}

bool coverage_check_complete(const Sums *sums, Error *error)
{
    for (const Patch *patch = sums->patches; patch < sums->patches + sums->patch_count; patch++) {
        bool checked = !patch->identity;
        for (const Patch *earlier = sums->patches; !checked && earlier < patch; earlier++)
            checked =
                same_cube(patch, earlier) && memcmp(&patch->wanted, &earlier->wanted, sizeof(Window)) == 0;
        const int64_t end = patch->wanted.line + patch->wanted.lines;
        for (int64_t line = patch->wanted.line, until = end; !checked && line < end;
             line = until, until = end)
            if (covered_in_line(sums, patch, line, &until) < patch->wanted.samples)
                return FAIL(error, STATUS_FILE, "%s: the shard with lines %" PRId64 "-%" PRId64 " is missing",
                            patch->path, line + 1, until);
    }
    return true;
}
