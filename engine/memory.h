// Adds up what the engine keeps on the host. The planner fits the stream and the back end into the rest.
#pragma once

#include "core/sink.h"
#include "engine/model/model.h"
#include "engine/sums/stored.h"
#include "stream/strip_plan.h"

// What a transform works with.
typedef struct {
    ModelKind kind;
    const SumsHeader *header;
    const Input *input; // or NULL
    const StoredSums *stats, *noise_stats;
    const ResultSink *result_sink;
    bool rescales;        // a cube may be scaled otherwise than the model
    int64_t output_bytes; // see memory_for_output
} TransformLoad;

// What the consumers of sums take. A transform reserves what its later passes will, so that a run is not
// refused after its first.
Reserve memory_for_results(const Context *context, const ResultSink *sink, int64_t bands);
Reserve memory_for_transform(const Context *context, const TransformLoad *load);
// The sink of an input's scores, and any denoising on the way to it. `input` may be NULL.
int64_t memory_for_output(const Context *context, const Input *input, int64_t sink_bytes);

// A consumer's reserve, with the sums of so many cubes that it is given, and any trimming of them.
Reserve memory_for_sums(const Context *context, Reserve consumer, const SumsHeader *header, int64_t cubes);
// What the noise adds to that, where the same reading sums it.
int64_t memory_for_noise(const SumsHeader *header, int64_t cubes);
// The least that summing a cube of a pool takes, beyond what its first cube takes. It may be negative.
int64_t memory_beyond_first(const Input *input, const Input *first);

// For the plan of a projection itself: the reserve without the room that was kept for it.
Reserve memory_beside_projection(Reserve reserve, int64_t bands);
// What of a transform's reserve is still in use while the groups that `sums` holds are projected.
int64_t memory_while_projecting(const Context *context, Reserve transform, const Input *input,
                                const Sums *sums);

// Work on saved sums alone has no plan. These note what it takes, and hold that to the budget.
bool memory_check_merge(Context *context, const ResultSink *sink, const StoredSums *stored, Error *error);
bool memory_check_transform(Context *context, Reserve transform, const SumsHeader *header, Error *error);

// The threads that may fit models at once.
int memory_fitting_threads(const Context *context, const SumsHeader *header);

// What a plume map of so many `maps` asks of its strips.
StripRequest memory_for_plume(PlanRequest request, const SumsHeader *header, int64_t maps, const Sink *sink);
