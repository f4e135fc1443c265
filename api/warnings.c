#include "api/warnings.h"

#include "core/coverage.h"
#include "io/write/decimal.h"

#include <inttypes.h>

static void warn_of_costly_bands(const Log *log, const Subject *subject, const Tally *tally, int64_t count)
{
    // With noise, `seen` counts pixels and the rest count pairs.
    const int64_t seen = min64(tally->seen, tally->chosen), lost = seen - count;
    if (2 * lost <= seen)
        return;
    int64_t worst = 0, named = 0;
    for (int64_t band = 0; band < subject->bands; band++)
        worst = max64(worst, tally->live[band] ? tally->invalid[band] : 0);
    bool costly[MAX_BANDS] = {0};
    for (int64_t band = 0; band < subject->bands; band++)
        named += costly[band] = tally->live[band] && 10 * tally->invalid[band] > worst;
    char list[400];
    format_bands(subject, costly, true, list, sizeof list);
    if (named && named < tally_live_bands(tally))
        log_say(log, LEVEL_WARNING,
                "%s: invalid values in band%s %s cost %.0f%% of the pixels that are otherwise valid; leave "
                "%s out "
                "with --bands",
                subject->origin, named > 1 ? "s" : "", list, 100.0 * (double)lost / (double)seen,
                named > 1 ? "them" : "it");
    else if (named)
        log_say(log, LEVEL_WARNING,
                "%s: invalid values scattered over all bands cost %.0f%% of the pixels; check --nodata",
                subject->origin, 100.0 * (double)lost / (double)seen);
}

void warn_of_fill(const Log *log, const char *path, const Tally *tally)
{
    // One value in 2000 is thirty times what chance gives in full-range int16.
    if (tally->suspects <= 2 || 2000 * tally->suspects <= tally->probes)
        return;
    char value[DECIMAL_BYTES + 1] = "";
    value[decimal_format(tally->suspect, value)] = '\0';
    log_say(log, LEVEL_WARNING,
            "%s: %.3g%% of the sampled values are %s, %s; give --nodata %s if that is fill%s", path,
            100.0 * (double)tally->suspects / (double)tally->probes, value,
            tally->near_miss ? "which the ignore value narrowly misses" : "but no ignore value is declared",
            value, tally->near_miss ? "" : ", or --nodata none if not");
}

void warn_about(const Log *log, const Sums *sums, const Tally *tally, int64_t count, int64_t thin_groups)
{
    const Subject *subject = &sums->subject;
    const int64_t live = tally_live_bands(tally);
    if (live && live < subject->bands) {
        char list[400];
        format_bands(subject, tally->live, false, list, sizeof list);
        log_say(log, LEVEL_WARNING, "%s: dead band%s %s: no valid value, so NaN in the result",
                subject->origin, subject->bands - live > 1 ? "s" : "", list);
    }
    warn_of_costly_bands(log, subject, tally, count);
    for (const Patch *patch = sums->patches; patch < sums->patches + sums->patch_count; patch++)
        warn_of_fill(log, patch->path, &patch->tally);
    if (thin_groups && subject->grouping == GROUPING_NONE)
        log_say(log, LEVEL_WARNING,
                "%s: %" PRId64 " pixels are no more than the %" PRId64
                " bands, so the covariance is singular",
                subject->origin, count, live);
    else if (thin_groups)
        log_say(log, LEVEL_WARNING,
                "%s: in %" PRId64 " of the groups there are no more pixels than the %" PRId64
                " bands, so their covariance is singular",
                subject->origin, thin_groups, live);
}
