#include "engine/model/apply.h"

#include "base/clock.h"
#include "engine/input/sensor.h"
#include "engine/model/project.h"

#include <inttypes.h>

bool model_fit_sums(const Context *context, const Training *training, const Sums *sums, const Sums *noise,
                    Model *model, Error *error)
{
    const Input *input = training->input;
    if (input && !input_check_bad_band_list(input, error))
        return false;
    if (input && input->header.cube_bands != sums->header.cube_bands)
        return sensor_check(&sums->header, &input->header, context, error);
    if (!noise)
        return model_fit(context, training, sums, 0, model, error);
    if (noise->header.grouping != GROUPING_NONE && sums->header.grouping == GROUPING_NONE)
        return FAIL(error, STATUS_FILE, "%s: the sums of the noise must have no groups",
                    noise->header.origin);
    // These copies share the moments, and have headers of their own.
    Sums signal = *sums, differences = *noise;
    differences.header.origin = "the noise";
    signal.header.scaled |= context->settings->scaled == TOGGLE_ON;
    if (!sensor_check(&differences.header, &signal.header, context, error))
        return false;
    sensor_share_units(&signal.header, &differences.header, context->settings->scaled);
    return model_take_noise(context, &differences, model, error) &&
           model_fit(context, training, &signal, 0, model, error);
}

static bool check_groups(const SumsHeader *model, const SumsHeader *cube, Error *error)
{
    if (model->grouping == cube->grouping && model->column_width == cube->column_width)
        return true;
    if (model->grouping == GROUPING_NONE)
        return FAIL(error, STATUS_OPTIONS,
                    "the statistics have no groups; leave out ⟦--classes⟧ and ⟦--columns⟧");
    if (model->grouping == GROUPING_CLASSES)
        return FAIL(error, STATUS_OPTIONS, "the statistics are for each label; give ⟦--classes⟧");
    return FAIL(error, STATUS_OPTIONS,
                "the statistics are for groups of columns; give ⟦--columns %" PRId64 "⟧",
                model->column_width);
}

bool model_admit(const Context *context, const Model *model, Input *input, Error *error)
{
    const SumsHeader *header = &model->summed;
    if (context->settings->denoise && !model_has_components(model->kind))
        return FAIL(error, STATUS_OPTIONS, "a detector cannot denoise");
    const bool needs_no_groups = model_classifies(model->kind) && !input->header.column_width;
    if ((!needs_no_groups && !check_groups(header, &input->header, error)) ||
        !input_keep_bands_of(input, header, error))
        return false;
    if (header->scaled && !input_use_scaling(input, error))
        return false;
    return sensor_check_input(header, context, input, error);
}

bool model_apply(Context *context, const Model *model, const Input *input, Sink *sink, int64_t held_bytes,
                 ProgressSpan span, Error *error)
{
    Scores scores = {.input = input, .sink = sink};
    const bool ok =
        project(context, model, &scores, held_bytes, span, error) && scores_finish(&scores, model, error);
    scores_count(&scores, &context->facts);
    context->facts.bands = input->header.bands;
    context->facts.total_seconds = clock_seconds() - context->started;
    scores_free(&scores);
    return watch_conclude(input->watch, error) && ok;
}
