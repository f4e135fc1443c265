// The library's calls that give a value for each pixel.
#include "engine/model/project.h"
#include "engine/plume/plume.h"
#include "lib/cube.h"
#include "lib/model.h"
#include "lib/raster.h"

#include <inttypes.h>

typedef struct {
    hsicov *handle;
    const Model *model;
    Input input;
    CallerRaster raster;
} Scoring;

static bool check_groups(const SumsHeader *model, const SumsHeader *cube, Error *error)
{
    if (model->grouping == cube->grouping && model->column_width == cube->column_width)
        return true;
    if (model->grouping == GROUPING_NONE)
        return FAIL(error, STATUS_OPTIONS,
                    "the statistics have no groups; leave out --classes and --columns");
    if (model->grouping == GROUPING_CLASSES)
        return FAIL(error, STATUS_OPTIONS, "the statistics are for each label; give --classes");
    return FAIL(error, STATUS_OPTIONS, "the statistics are for groups of columns; give --columns %" PRId64,
                model->column_width);
}

static bool admit_input(const hsicov_model *model, const Context *context, Input *input, Error *error)
{
    const SumsHeader *header = &model->origin.sums.header;
    if (!check_groups(header, &input->header, error) || !input_keep_bands_of(input, header, error))
        return false;
    if (header->scaled && !input_use_scaling(input, error))
        return false;
    return stored_check_input(&model->origin, context, input, error);
}

static bool score(void *user, Error *error)
{
    Scoring *scoring = user;
    Context *context = &scoring->handle->context;
    const Input *input = &scoring->input;
    Scores scores = {.sink = &scoring->raster.sink, .denoises = context->settings->denoise};
    bool ok = project(context, input, scoring->model, &scores, 0, WHOLE_PROGRESS, error);
    // An array may be a tile of a larger image, and lie wholly outside the swath.
    if (ok && !scores.scored && !input->source->cube.file_count)
        caller_raster_blank(&scoring->raster);
    else if (ok)
        ok = scores_finish(&scores, context, input, scoring->model, error);
    scores_free(&scores);
    return watch_conclude(input->watch, error) && ok;
}

static bool apply(Scoring *scoring, const hsicov_model *model, const hsicov_cube *cube, Error *error)
{
    hsicov *handle = scoring->handle;
    if (handle->options.settings.denoise && model->fitted.kind == MODEL_DETECTOR)
        return FAIL(error, STATUS_OPTIONS, "a detector cannot denoise");
    if (!cube_open(handle, cube, &scoring->input))
        return false;
    scoring->input.header.noise = NOISE_NONE; // the option is for the noise of mnf alone
    if (!admit_input(model, &handle->context, &scoring->input, error))
        return false;
    input_announce(&scoring->input, &handle->context);
    const bool scored = context_attempt(&handle->context, score, scoring, error);
    handle->file_at_fault = cube->path && !scored;
    return scored;
}

int hsicov_apply(hsicov *handle, const hsicov_model *model, const hsicov_cube *cube,
                 hsicov_allocator allocate, void *user)
{
    if (!handle_enter(handle, model && cube && allocate))
        return handle_status(handle);
    Scoring scoring = {.handle = handle, .model = &model->fitted, .raster = caller_raster(allocate, user)};
    apply(&scoring, model, cube, &handle->error);
    input_close(&scoring.input);
    return handle_status(handle);
}

static bool map_gas(void *user, Error *error)
{
    Scoring *scoring = user;
    Plume plume;
    const bool ok =
        plume_run(&scoring->handle->context, &scoring->input, &scoring->raster.sink, &plume, error);
    plume_free(&plume);
    return ok;
}

static bool run_plume(Scoring *scoring, const hsicov_cube *cube, Error *error)
{
    hsicov *handle = scoring->handle;
    Options *options = &handle->options;
    if (handle->command != COMMAND_PLUME)
        return FAIL(error, STATUS_OPTIONS, "only a handle for plume can map a gas");
    options_fill_defaults(options, COMMAND_PLUME);
    if (cube->labels.values && !options_given(options, "columns"))
        options->settings.columns = 0;
    if (!options_check(options, COMMAND_PLUME, error) || !cube_open(handle, cube, &scoring->input))
        return false;
    input_announce(&scoring->input, &handle->context);
    return context_attempt(&handle->context, map_gas, scoring, error);
}

int hsicov_plume(hsicov *handle, const hsicov_cube *cube, hsicov_allocator allocate, void *user)
{
    if (!handle_enter(handle, cube && allocate))
        return handle_status(handle);
    const Settings given = handle->options.settings;
    Scoring scoring = {.handle = handle, .raster = caller_raster(allocate, user)};
    run_plume(&scoring, cube, &handle->error);
    input_close(&scoring.input);
    handle->options.settings = given;
    return handle_status(handle);
}
