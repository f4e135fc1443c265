#include "engine/results/results.h"

#include "analysis/matrices.h"
#include "engine/results/singular.h"

// Lists each cube once, although each of its shards is a part.
static const char **list_inputs(const Sums *sums, int64_t *count, Arena *arena, Error *error)
{
    const char **inputs = arena_alloc(arena, sums->part_count, sizeof *inputs, error);
    for (int64_t i = 0; inputs && i < sums->part_count; i++)
        if (sums->parts[i].previous == NO_PART)
            inputs[(*count)++] = sums->parts[i].path;
    return inputs;
}

static bool begin(Results *results, const Sums *sums, Error *error)
{
    const Settings *settings = results->context->settings;
    const SumsHeader *header = &sums->header;
    Arena *arena = &results->arena;
    if (!estimator_init(&results->estimator, settings, sums, arena, error))
        return false;
    results->estimator.regresses &= !results->model.scores;
    results->heading =
        (Heading){.bands = header->bands,
                  .source_bands = header->source_bands,
                  .model = results->model,
                  .live = results->estimator.counts.live,
                  .wavelengths = header->wavelengths,
                  .ddof = (int)settings->ddof,
                  .matrix = settings->matrix,
                  .shrinkage = settings->shrinkage,
                  .scaled = header->rescaled || (results->estimator.scaled && header_has_scaling(header)),
                  .stats_exclude = settings->stats_exclude.count > 0,
                  .noise = results->estimator.regresses ? NOISE_REGRESSION : header->noise,
                  .noise_source = results->noise_source,
                  .grouping = header->grouping,
                  .groups = header->groups,
                  .names = header->names};
    if (results->sink->wants_estimates && !results->estimator.scaled &&
        settings->matrix != MATRIX_CORRELATION)
        note_stored_units(results->context, header);
    results->heading.inputs = list_inputs(sums, &results->heading.input_count, arena, error);
    if (results->sink->wants_diagnosis) {
        results->correlation = arena_alloc(arena, header->bands * header->bands, sizeof(double), error);
        results->eigenvalues = arena_alloc(arena, header->bands, sizeof(double), error);
        results->unexplained = arena_alloc(arena, header->bands, sizeof(double), error);
    }
    return !error->status && results->sink->begin(results->sink, sums, &results->heading, error);
}

// Returns the variance of each band that the others cannot predict, which stands in for the noise where none
// was summed. Returns NULL if the covariance is singular.
static const double *find_unexplained(const Results *results, const Estimate *estimate)
{
    const int64_t bands = results->heading.bands;
    double *inverse = results->correlation; // which is filled in later
    if (!matrix_inverse(estimate->covariance, bands, inverse, &(Error){0}))
        return NULL;
    for (int64_t band = 0; band < bands; band++)
        results->unexplained[band] = 1 / inverse[band * bands + band];
    return results->unexplained;
}

static bool diagnose(Results *results, const Estimate *estimate, Diagnosis *diagnosis, Error *error)
{
    const int64_t bands = results->heading.bands;
    Conditioning conditioning;
    const bool lacks_noise = !results->model.noise && results->heading.noise == NOISE_NONE;
    const double *unexplained = lacks_noise ? find_unexplained(results, estimate) : NULL;
    matrix_correlation(estimate->covariance, bands, results->correlation);
    if (!matrix_eigenvalues(estimate->covariance, bands, results->eigenvalues, &conditioning, error))
        return false;
    RoundedRank rounded;
    if (!singular_rank(&results->estimator, estimate->covariance, &rounded, error))
        return false;
    conditioning.rank = min64(conditioning.rank, rounded.rank);
    if (conditioning.rank < conditioning.size)
        conditioning.condition = INFINITY;
    *diagnosis = (Diagnosis){results->correlation, results->eigenvalues,   conditioning.size,
                             conditioning.rank,    conditioning.condition, unexplained};
    return true;
}

// Gives the warnings before a failure, as they often say why no pixel is left in the group `failed`.
static void explain_failure(const Results *results, const Sums *sums, int64_t failed)
{
    const PixelCounts *counts = &results->estimator.counts;
    int64_t count = results->count;
    for (int64_t held = failed + 1; held < sums->held_groups; held++)
        count += moments_count(&sums->moments[held]);
    // While groups are still to be summed, no pixel is known to be lost.
    if (sums->first_group + sums->held_groups < sums->header.groups)
        count = counts->seen;
    warn_about(results->context, sums, counts, count, &(ThinGroups){0});
}

static bool estimate_group(Results *results, const Sums *sums, int64_t held, Estimate *estimate, Error *error)
{
    // A model has already named the groups that have no estimate.
    const Log silent = {0};
    const Log *log = results->model.scores ? &silent : &results->context->log;
    const Outcome outcome = estimator_run(&results->estimator, sums, held, estimate, error);
    if (outcome == OUTCOME_GROUP_FAILED)
        failed_groups_add(&results->failed, &sums->header, log, error);
    if (error->status) {
        explain_failure(results, sums, held);
        return false;
    }
    const Components *components = results->components;
    if (components) {
        estimate->component_count = components->count;
        estimate->eigenvalue_count = components->used_bands;
        estimate->eigenvalues = components->eigenvalues;
        estimate->components = components->weights;
        estimate->spectra = components->spectra;
    }
    if (estimate->count > results->heading.ddof &&
        estimate->count <= counts_live_bands(&results->estimator.counts))
        thin_groups_add(&results->thin_groups, sums->header.ids[sums->first_group + held]);
    return true;
}

int64_t results_bytes(const Context *context, const ResultSink *sink, int64_t bands)
{
    int64_t bytes = estimator_bytes(context->settings, bands);
    if (sink->wants_diagnosis)
        bytes += bands * bands * (int64_t)sizeof(double) + analysis_bytes(bands);
    if (context->ranks.size > 1)
        bytes += moments_bytes(bands); // as they arrive from another rank
    return bytes;
}

bool results_take(Results *results, const Sums *sums, ProgressSpan span, Error *error)
{
    ResultSink *sink = results->sink;
    if (sums->first_group == 0 && !begin(results, sums, error))
        return false;
    for (int64_t held = 0; held < sums->held_groups; held++) {
        Estimate estimate = {0};
        Diagnosis diagnosis = {0};
        results->count += moments_count(&sums->moments[held]);
        if (!context_go_on(results->context,
                           span_part(span, (double)held, 0, (double)sums->held_groups).start, error))
            return false;
        if (sink->wants_estimates && !estimate_group(results, sums, held, &estimate, error))
            return false;
        if (sink->wants_diagnosis && !diagnose(results, &estimate, &diagnosis, error))
            return false;
        if (!sink->add(sink, &sums->moments[held], &estimate, &diagnosis, error))
            return false;
    }
    return true;
}

bool results_finish(Results *results, const Sums *sums, Error *error)
{
    Context *context = results->context;
    PixelCounts counts;
    if (!sums_total_counts(sums, &counts, &results->arena, error))
        return false;
    warn_about(context, sums, &counts, results->count, &results->thin_groups);
    context_count(context, &sums->header, results->count, counts.chosen - results->count - sums->trimmed);
    context->facts.trimmed = sums->trimmed;
    return results->sink->finish(results->sink, sums, &context->facts, error);
}

void results_free(Results *results)
{
    arena_free(&results->arena);
}
