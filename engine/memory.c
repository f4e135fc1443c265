#include "engine/memory.h"

#include "analysis/gas.h"
#include "analysis/matrices.h"
#include "analysis/rounding.h"
#include "engine/model/denoise.h"
#include "engine/model/local_rx.h"
#include "engine/sums/nearest.h"

#include <inttypes.h>

static int64_t matrix_bytes(int64_t rows, int64_t bands)
{
    return rows * bands * (int64_t)sizeof(double);
}

// A worker may take this much more to project than to sum.
static int64_t projecting_margin(int64_t bands)
{
    return MIB + 10 * KIB * bands;
}

static int64_t group_bytes(Reserve consumer, int64_t bands)
{
    return consumer.per_group + moments_bytes(bands) + (int64_t)sizeof(Moments);
}

static int64_t reading_bytes(const Input *input)
{
    // 64 pixels hold the smallest block with its halo, and a back end has at most two buffers for a worker.
    const Task task = {.bands = input->header.bands, .type = input->source->cube.type};
    const Plan plan = {.workers = 1, .block_pixels = 64, .groups = 1};
    return stream_bytes(&input->selection, &task, &plan) + 2 * buffer_layout(&task, plan.block_pixels).end;
}

int64_t memory_beyond_first(const Input *input, const Input *first)
{
    // Another type may take another kernel, whose buffers are no larger than those of a projection.
    const bool same_type = input->source->cube.type == first->source->cube.type;
    const int64_t kernel = same_type ? 0 : projecting_margin(input->header.bands);
    return reading_bytes(input) - reading_bytes(first) + kernel;
}

static int64_t estimator_bytes(const Settings *settings, int64_t bands)
{
    const int64_t matrices = settings->matrix == MATRIX_COVARIANCE ? 1 : 2;
    return matrices * matrix_bytes(bands, bands) +
           (settings->matrix == MATRIX_INVERSE ? analysis_bytes(bands) : 0);
}

Reserve memory_for_results(const Context *context, const ResultSink *sink, int64_t bands)
{
    Reserve reserve = {.fixed = estimator_bytes(context->settings, bands)};
    if (sink->wants_diagnosis)
        reserve.fixed += matrix_bytes(bands, bands) + analysis_bytes(bands);
    if (context->ranks.size > 1)
        reserve.fixed += moments_bytes(bands); // as they arrive from another rank
    return reserve;
}

static int64_t fitting_bytes(const Settings *settings, int64_t bands)
{
    return estimator_bytes(settings, bands) + analysis_bytes(bands);
}

// These threads get at most a quarter of --memory, so that most of it is left for groups. Under a small
// budget there is just one. Otherwise a user who gave the minimum that a refusal named would get more
// threads, and be refused again.
int memory_fitting_threads(const Context *context, const SumsHeader *header)
{
    const int64_t memory = context->settings->memory;
    const int64_t room = memory ? (memory - 32 * MIB) / 4 : 512 * MIB;
    const int64_t threads =
        min64(context->devices.threads, room / fitting_bytes(context->settings, header->bands));
    return (int)max64(1, min64(threads, header->groups));
}

static Reserve model_reserve(const Context *context, const TransformLoad *load)
{
    static const int64_t matrices[] = {[MODEL_PCA] = 1, [MODEL_MNF] = 2, [MODEL_DETECTOR] = 0};
    const Settings *settings = context->settings;
    const int64_t bands = load->header->bands, rows = model_most_rows(settings, load->kind, bands);
    Reserve reserve = memory_for_results(context, load->result_sink, bands);
    reserve.fixed += projecting_margin(bands) + matrices[load->kind] * matrix_bytes(bands, bands);
    reserve.fixed += memory_fitting_threads(context, load->header) * fitting_bytes(settings, bands);
    if (model_has_own_spectra(settings, load->kind))
        reserve.fixed += matrix_bytes(rows, bands);
    reserve.per_group = (load->rescales ? 2 : 1) * matrix_bytes(rows + 2, bands) + (int64_t)sizeof(Error);
    return reserve;
}

Reserve memory_for_transform(const Context *context, const TransformLoad *load)
{
    Reserve reserve = model_reserve(context, load);
    if (context->settings->noise_stats)
        reserve.fixed += moments_bytes(load->header->bands);
    reserve.fixed += stored_table_bytes(load->stats) + stored_table_bytes(load->noise_stats);
    reserve.fixed += load->output_bytes + local_rx_bytes(context->settings, load->input);
    return reserve;
}

int64_t memory_for_output(const Context *context, const Input *input, int64_t sink_bytes)
{
    return sink_bytes + (input && context->settings->denoise ? denoise_bytes(context, input) : 0);
}

Reserve memory_for_sums(const Context *context, Reserve consumer, const SumsHeader *header, int64_t cubes)
{
    Reserve reserve = {consumer.fixed + sums_table_bytes(header, cubes),
                       group_bytes(consumer, header->bands)};
    if (header->rescaled)
        reserve.per_group += moments_bytes(header->bands); // of the cube that is being read
    // Noise is never trimmed, but its reading reserves this too, so that a refusal names the whole run's
    // minimum.
    if (context->settings->trim > 0) {
        const Settings settings = model_settings_for_trim(context->settings);
        Context plain = *context;
        plain.settings = &settings;
        const TransformLoad load = {MODEL_DETECTOR, header, .result_sink = &(ResultSink){0},
                                    .rescales = header->scaled};
        const Reserve model = model_reserve(&plain, &load);
        reserve.fixed += model.fixed + nearest_fixed_bytes();
        reserve.per_group += model.per_group + (int64_t)(sizeof(NearestGroup) + sizeof(int64_t));
    }
    return reserve;
}

int64_t memory_for_noise(const SumsHeader *header, int64_t cubes)
{
    return (header->rescaled ? 2 : 1) * moments_bytes(header->bands) + sums_table_bytes(header, cubes);
}

Reserve memory_beside_projection(Reserve reserve, int64_t bands)
{
    return (Reserve){reserve.fixed - projecting_margin(bands), reserve.per_group};
}

int64_t memory_while_projecting(const Context *context, Reserve transform, const Input *input,
                                const Sums *sums)
{
    const int64_t bands = sums->header.bands;
    const int64_t kept_for_it = projecting_margin(bands) + local_rx_bytes(context->settings, input);
    return transform.fixed - kept_for_it + sums->held_groups * group_bytes(transform, bands);
}

static bool check_budget(Context *context, const SumsHeader *header, int64_t bytes, Error *error)
{
    context->facts.host_bytes = bytes;
    if (context->settings->memory && bytes > context->settings->memory)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: --memory is too little for %" PRId64 " bands; the minimum is %" PRId64 "M",
                    header->origin, header->bands, divide_up(bytes, MIB));
    return true;
}

bool memory_check_merge(Context *context, const ResultSink *sink, const StoredSums *stored, Error *error)
{
    const SumsHeader *header = &stored->sums.header;
    const int64_t bytes = 2 * moments_bytes(header->bands) + stored_table_bytes(stored) +
                          memory_for_results(context, sink, header->bands).fixed;
    return check_budget(context, header, bytes, error);
}

bool memory_check_transform(Context *context, Reserve transform, const SumsHeader *header, Error *error)
{
    return check_budget(context, header, transform.fixed + group_bytes(transform, header->bands), error);
}

StripRequest memory_for_plume(PlanRequest request, const SumsHeader *header, int64_t maps, const Sink *sink)
{
    const Window window = request.selection.bounds;
    const Layers *layers = &request.selection.layers;
    const int64_t summary_bytes = (int64_t)(sizeof(GasSummary) + 3 * sizeof(int64_t));
    request.reserve.fixed =
        sink->bytes + header->groups * summary_bytes + layers_bytes(layers, window.samples);
    // Classes are planned as one group, whose pixels the threads share between them.
    if (!layers->column_width)
        request.reserve.fixed +=
            (min64(request.threads, header->groups) - 1) * gas_filter_bytes(header->bands, 0);
    return (StripRequest){
        request, window,
        .thread_bytes = gas_filter_bytes(header->bands, window.lines * strip_group_samples(layers, window)),
        .pixel_bytes = (int64_t)sizeof(uint32_t) + 2 * maps * (int64_t)sizeof(float)};
}
