#include "engine/results/warnings.h"

#include "core/coverage.h"

#include <inttypes.h>
#include <stdio.h>

const char *validity_advice(const Settings *settings)
{
    if (settings->valid_min.given || settings->valid_max.given)
        return settings->nodata.kind == NODATA_VALUE ? "⟦--nodata⟧, ⟦--valid-min⟧ and ⟦--valid-max⟧"
                                                     : "⟦--valid-min⟧ and ⟦--valid-max⟧";
    if (settings->nodata.kind == NODATA_FROM_HEADER)
        return "for NaN, and for values that it declares as no data";
    return settings->nodata.kind == NODATA_VALUE ? "⟦--nodata⟧" : "for NaN and infinities";
}

void warn_of_dead_bands(const Log *log, const SumsHeader *header, const PixelCounts *counts,
                        const char *outcome)
{
    const int64_t live = counts_live_bands(counts);
    if (!live || live == header->bands)
        return;
    char list[400];
    format_bands(header, counts->live, false, list, sizeof list);
    log_say(log, LEVEL_WARNING, "%s: dead band%s ⟨%s⟩: no valid value, so %s", header->origin,
            header->bands - live > 1 ? "s" : "", list, outcome);
}

static void note_spoilt_bands(const Log *log, const SumsHeader *header, const PixelCounts *counts)
{
    const int64_t count = counts_marked_bands(counts, BAND_SPOILT);
    if (!count)
        return;
    bool spoilt[MAX_BANDS];
    for (int64_t band = 0; band < header->bands; band++)
        spoilt[band] = counts->marks[band] & BAND_SPOILT;
    char list[400];
    format_bands(header, spoilt, true, list, sizeof list);
    log_say(log, LEVEL_NOTICE,
            "%s: bad band%s ⟨%s⟩: invalid where the good bands are valid, so NaN in the result",
            header->origin, count > 1 ? "s" : "", list);
}

void warn_of_costly_bands(const Context *context, const SumsHeader *header, const PixelCounts *counts,
                          int64_t count)
{
    // With noise, `seen` counts pixels and the rest count pairs.
    const int64_t seen = min64(counts->seen, counts->chosen), lost = seen - count;
    if (2 * lost <= seen)
        return;
    int64_t worst = 0, named = 0;
    for (int64_t band = 0; band < header->bands; band++)
        worst = max64(worst, counts->live[band] ? counts->invalid[band] : 0);
    bool costly[MAX_BANDS] = {0};
    for (int64_t band = 0; band < header->bands; band++) {
        costly[band] = counts->live[band] && 10 * counts->invalid[band] > worst;
        named += costly[band];
    }
    char list[400];
    format_bands(header, costly, true, list, sizeof list);
    if (named && named < counts_live_bands(counts))
        log_say(&context->log, LEVEL_WARNING,
                "%s: invalid values in band%s ⟨%s⟩ cost %.0f%% of the pixels that are otherwise valid; leave "
                "%s out with ⟦--bands⟧",
                header->origin, named > 1 ? "s" : "", list, 100.0 * (double)lost / (double)seen,
                named > 1 ? "them" : "it");
    else if (named)
        log_say(&context->log, LEVEL_WARNING,
                "%s: invalid values scattered over all bands cost %.0f%% of the pixels; check %s",
                header->origin, 100.0 * (double)lost / (double)seen, validity_advice(context->settings));
}

void thin_groups_add(ThinGroups *thin, int64_t id)
{
    if (thin->count < MOST_NAMED_GROUPS)
        thin->ids[thin->count] = id;
    thin->count++;
}

static void warn_of_thin_groups(const Log *log, const SumsHeader *header, const ThinGroups *thin,
                                int64_t bands)
{
    char ids[32 * MOST_NAMED_GROUPS] = "";
    for (int i = 0, used = 0; i < min64(thin->count, MOST_NAMED_GROUPS); i++)
        used +=
            snprintf(ids + used, sizeof ids - (size_t)used,
                     header->column_width ? "%s⟨%" PRId64 "⟩" : "%s%" PRId64, i ? ", " : "", thin->ids[i]);
    log_say(log, LEVEL_WARNING,
            "%s: in %" PRId64 " of the groups (%s%s %s%s) there are no more pixels than the %" PRId64
            " bands, so their covariance is singular",
            header->origin, thin->count, header->grouping == GROUPING_CLASSES ? "label" : "from column",
            thin->count > 1 ? "s" : "", ids, thin->count > MOST_NAMED_GROUPS ? ", ..." : "", bands);
}

void warn_about(const Context *context, const Sums *sums, const PixelCounts *counts, int64_t count,
                const ThinGroups *thin)
{
    const SumsHeader *header = &sums->header;
    const int64_t live = counts_live_bands(counts);
    const Log *log = &context->log;
    warn_of_dead_bands(log, header, counts, "NaN in the result");
    warn_of_costly_bands(context, header, counts, count + sums->trimmed);
    note_spoilt_bands(log, header, counts);
    // A classifier refuses a class that is too small for it.
    const ModelKind *kind = &model_kinds[context->settings->method];
    if (!kind->inverts || model_classifies(kind))
        return;
    if (thin->count && header->grouping == GROUPING_NONE)
        log_say(log, LEVEL_WARNING,
                "%s: %" PRId64 " pixels are no more than the %" PRId64
                " bands, so the covariance is singular",
                header->origin, count, live);
    else if (thin->count)
        warn_of_thin_groups(log, header, thin, live);
    const bool of_files = sums->part_count && (sums->parts->read_from_file || sums->parts->identity);
    if (header->cube_bands == 1 && of_files)
        log_say(log, LEVEL_WARNING,
                "%s: has one band, so the matrix is 1 x 1; if each band is a file, stack them with "
                "gdalbuildvrt -separate cube.vrt FILE..., and name cube.vrt",
                header->origin);
}

void note_stored_units(Context *context, const SumsHeader *header)
{
    if (context->noted_stored_units || context->ranks.rank || !header_has_scaling(header))
        return;
    log_say(&context->log, LEVEL_NOTICE,
            "%s: has a scale, but the result is in stored units; ⟦--scaled⟧ applies it", header->origin);
    context->noted_stored_units = true;
}

bool warn_about_sums(const Context *context, const Sums *sums, Error *error)
{
    ThinGroups thin = {0};
    int64_t total = 0;
    const int64_t live_bands = sums_live_bands(sums);
    for (int64_t group = 0; group < sums->header.groups; group++) {
        const int64_t count = moments_count(&sums->moments[group]);
        total += count;
        if (count > 1 && count <= live_bands)
            thin_groups_add(&thin, sums->header.ids[group]);
    }
    Arena arena = {0};
    PixelCounts counts;
    if (total && sums_total_counts(sums, &counts, &arena, error))
        warn_about(context, sums, &counts, total, &thin);
    arena_free(&arena);
    return !error->status;
}
