#include "engine/sums/stored.h"

#include "core/coverage.h"
#include "engine/input/sensor.h"

#include <inttypes.h>

static bool open_files(StoredSums *stored, const Context *context, Paths paths, Error *error)
{
    *stored = (StoredSums){0};
    stored->files = arena_alloc(&stored->sums.arena, paths.count, sizeof *stored->files, error);
    if (!stored->files)
        return false;
    for (int64_t i = 0; i < paths.count; i++) {
        SumsFile *file = &stored->files[stored->file_count++];
        if (!context_go_on(context, 0, error))
            return false;
        if (!sums_open(paths.items[i], file, i ? file - 1 : NULL, &stored->sums, error))
            return false;
    }
    SumsHeader *header = &stored->sums.header;
    if (header->rescaled && context->settings->scaled == TOGGLE_OFF)
        return FAIL(error, STATUS_FILE,
                    "%s: the cubes of these sums differ in scale, so they have no stored units; leave out "
                    "⟦--no-scaled⟧",
                    header->origin);
    header->scaled |= context->settings->scaled == TOGGLE_ON;
    header->unscaled |= context->settings->scaled == TOGGLE_OFF;
    return true;
}

// Keeps the bands at `places`.
static bool cut(StoredSums *stored, const Context *context, const int64_t *places, int64_t count,
                Error *error)
{
    Sums *sums = &stored->sums;
    if (count == sums->header.bands)
        return true;
    if (!cut_sums(sums, places, count, &stored->cut, error))
        return false;
    if (stored->cut.lost_pixels)
        log_say(&context->log, LEVEL_NOTICE,
                "%s: pixels that were invalid only in the bands now left out are still missing from the sums",
                sums->header.origin);
    return true;
}

// Changes nothing unless the sums have all the bands of `header`.
static bool cut_to_header(StoredSums *stored, const Context *context, const SumsHeader *header, Error *error)
{
    int64_t *places = arena_alloc(&stored->sums.arena, header->bands, sizeof *places, error);
    if (!places)
        return false;
    for (int64_t i = 0; i < header->bands; i++) {
        places[i] = header_find_band(&stored->sums.header, header->source_bands[i]);
        if (places[i] < 0 || header->cube_bands != stored->sums.header.cube_bands)
            return true;
    }
    return cut(stored, context, places, header->bands, error);
}

// A band that --bands names must be there.
static bool check_named_bands(const Settings *settings, const SumsHeader *header, Error *error)
{
    for (int64_t i = 0; i < settings->bands.count; i++)
        for (int64_t band = settings->bands.ranges[i].first; band <= settings->bands.ranges[i].last; band++)
            if (header_find_band(header, band - 1) < 0)
                return FAIL(error, STATUS_FILE,
                            "%s: ⟦--bands⟧ names band ⟨%" PRId64
                            "⟩, which is not among the bands that were summed",
                            header->origin, band);
    return true;
}

static bool cut_to_settings(StoredSums *stored, const Context *context, Error *error)
{
    const Settings *settings = context->settings;
    const SumsHeader *header = &stored->sums.header;
    PixelCounts counts;
    if (!sums_total_counts(&stored->sums, &counts, &stored->sums.arena, error))
        return false;
    if (settings->bands.good && !counts_marked_bands(&counts, BAND_BAD))
        return FAIL(error, STATUS_FILE,
                    "%s: these sums have no bad band list for ⟦--bands good⟧; list the bands",
                    header->origin);
    if (settings->wavelengths.count && !header->wavelengths)
        return FAIL(error, STATUS_FILE, "%s: has no wavelengths for ⟦--wavelengths⟧; use ⟦--bands⟧",
                    header->origin);
    int64_t *places = arena_alloc(&stored->sums.arena, header->bands, sizeof *places, error), count = 0;
    if (!places || !check_named_bands(settings, header, error))
        return false;
    for (int64_t i = 0; i < header->bands; i++)
        if (settings_choose_band(settings, header->source_bands[i],
                                 header->wavelengths ? header->wavelengths[i] : NAN) &&
            !(settings->bands.good && counts.marks[i]))
            places[count++] = i;
    if (!count)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: ⟦--bands⟧ and ⟦--wavelengths⟧ leave no band; ⟪`hsicov info` shows what it has⟫",
                    header->origin);
    return cut(stored, context, places, count, error);
}

static bool check_complete(const Sums *sums, const Context *context, Error *error)
{
    Error gap = {0};
    if (coverage_check_complete(sums, &gap))
        return true;
    if (!context->settings->partial)
        return FAIL(error, gap.status, "%s; add it, or give ⟦--partial⟧", gap.text);
    log_say(&context->log, LEVEL_NOTICE, "%s, so the result is partial", gap.text);
    return true;
}

bool stored_open_shards(StoredSums *stored, const Context *context, Paths paths, Error *error)
{
    Sums *sums = &stored->sums;
    if (!open_files(stored, context, paths, error) || !cut_to_settings(stored, context, error))
        return false;
    if (!coverage_check_overlap(sums, error) || !coverage_check_dead_bands(sums, error))
        return false;
    return check_complete(sums, context, error);
}

static bool check_kind(const Settings *settings, const SumsHeader *stored, StoredUse use, Error *error)
{
    const char *path = stored->origin;
    if (!use.as_noise && stored->noise != NOISE_NONE)
        return FAIL(error, STATUS_FILE, "%s: holds sums of noise; give it as ⟦--noise-stats⟧", path);
    if (use.noise_chosen && settings->noise != stored->noise)
        return FAIL(
            error, STATUS_OPTIONS,
            "%s: was summed with ⟦--noise %s⟧, not ⟦--noise %s⟧; leave out ⟦--noise⟧, or sum it again", path,
            noise_names[stored->noise], noise_names[settings->noise]);
    const bool has_classes = stored->grouping == GROUPING_CLASSES;
    if (use.to_classify)
        return has_classes || FAIL(error, STATUS_FILE, "%s: was not summed with ⟦--classes⟧", path);
    if (has_classes && !settings->classes)
        return FAIL(error, STATUS_FILE,
                    "%s: holds sums for each class, which only classify and detect ⟦--classes⟧ take", path);
    if (stored->column_width && !settings->columns)
        return FAIL(error, STATUS_FILE,
                    "%s: holds sums for each group of columns, which only detect ⟦--columns⟧ takes", path);
    if (settings->classes && !has_classes)
        return FAIL(error, STATUS_FILE, "%s: was not summed with ⟦--classes⟧", path);
    if (stored->column_width != settings->columns)
        return FAIL(error, STATUS_FILE, "%s: was not summed with ⟦--columns %" PRId64 "⟧", path,
                    settings->columns);
    return true;
}

static void note_precision(const Context *context, const Sums *sums)
{
    const bool single = sums->header.arithmetic == ARITHMETIC_SINGLE;
    if (single != (context->settings->precision == PRECISION_SINGLE))
        log_say(&context->log, LEVEL_NOTICE, "%s: was summed with ⟦--precision %s⟧, and is used as it is",
                sums->header.origin, single ? "single" : "double");
}

// Leaves the input with the bands that were both chosen and summed.
static bool narrow_input(const SumsHeader *header, const Context *context, Input *input, Error *error)
{
    const Settings *settings = context->settings;
    const int64_t chosen = input->header.bands;
    if (!input_keep_bands_of(input, header, error))
        return false;
    if (input->header.bands == chosen)
        return true;
    if (!check_named_bands(settings, header, error))
        return false;
    if (settings->bands.good || settings->wavelengths.count)
        log_say(&context->log, LEVEL_NOTICE,
                "%s: has only %" PRId64 " of the %" PRId64 " chosen bands, and those are used",
                header->origin, input->header.bands, chosen);
    return true;
}

static bool suit_input(StoredSums *stored, const Context *context, StoredUse use, Input *input, Error *error)
{
    if (!use.signal && !narrow_input(&stored->sums.header, context, input, error))
        return false;
    if (!cut_to_header(stored, context, &input->header, error))
        return false;
    return sensor_check_input(&stored->sums.header, context, input, error);
}

static bool suit_signal(StoredSums *noise, const Context *context, const SumsHeader *signal, Error *error)
{
    return cut_to_header(noise, context, signal, error) &&
           sensor_check(&noise->sums.header, signal, context, error);
}

bool stored_open_for(StoredSums *stored, const Context *context, const char *path, StoredUse use,
                     Input *input, Error *error)
{
    if (input && !input_watch(input, (Paths){&path, 1}, error))
        return false;
    if (!open_files(stored, context, (Paths){&path, 1}, error) ||
        !check_kind(context->settings, &stored->sums.header, use, error) ||
        !check_complete(&stored->sums, context, error))
        return false;
    note_precision(context, &stored->sums);
    bool suits;
    if (input)
        suits = suit_input(stored, context, use, input, error);
    else if (use.signal)
        suits = suit_signal(stored, context, use.signal, error);
    else
        suits = cut_to_settings(stored, context, error);
    return suits && coverage_check_dead_bands(&stored->sums, error);
}

bool stored_read(StoredSums *stored, Error *error)
{
    for (int64_t i = 0; i < stored->file_count; i++)
        if (!cut_join_moments(&stored->cut, &stored->sums, sums_addend(&stored->files[i]), error))
            return false;
    return true;
}

bool stored_check_unchanged(const StoredSums *stored, Error *error)
{
    for (int64_t i = 0; i < stored->file_count; i++)
        if (!sums_check_unchanged(&stored->files[i], error))
            return false;
    return true;
}

int64_t stored_table_bytes(const StoredSums *stored)
{
    int64_t bytes = sums_table_bytes(&stored->sums.header, stored->sums.part_count) + cut_bytes(&stored->cut);
    // The first file's ids and scaling are counted with the sums.
    for (int64_t i = 1; i < stored->file_count; i++) {
        const SumsFile *file = &stored->files[i];
        bytes += file->ids != file[-1].ids ? file->groups * (int64_t)sizeof(int64_t) : 0;
        bytes += file->scaling != file[-1].scaling ? 2 * file->bands * (int64_t)sizeof(double) : 0;
    }
    return bytes;
}

void stored_close(StoredSums *stored)
{
    sums_free(&stored->sums);
}
