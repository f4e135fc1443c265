// The library's calls that give a value for each pixel.
#include "engine/model/apply.h"
#include "engine/transform.h"
#include "io/result_files.h"
#include "lib/cube.h"
#include "lib/destination.h"
#include "lib/model.h"

typedef struct {
    hsicov *handle;
    const Model *model;
    Transform transform;
    Input input;
    hsicov_allocator allocate;
    void *user;
} Mapping;

// One cube's warnings do not belong in the next one's raster.
static void close_mapping(Mapping *mapping, WarningMark mark)
{
    mapping->handle->context.provenance.mark = mark;
    input_close(&mapping->input);
}

static bool score(void *user, Sink *sink, Error *error)
{
    Mapping *mapping = user;
    return model_apply(&mapping->handle->context, mapping->model, &mapping->input, sink, 0, WHOLE_PROGRESS,
                       error);
}

static bool apply(Mapping *mapping, const hsicov_cube *cube, Error *error)
{
    hsicov *handle = mapping->handle;

    if (!cube_open(handle, cube, &mapping->input))
        return false;
    if (!model_admit(&handle->context, mapping->model, &mapping->input, error))
        return false;
    input_announce(&mapping->input, &handle->context);
    const bool scored =
        deliver_scores(handle, &mapping->input, mapping->allocate, mapping->user, score, mapping);
    handle->error.of_file |= cube->path && !scored;
    return scored;
}

int hsicov_apply(hsicov *handle, const hsicov_model *model, const hsicov_cube *cube,
                 hsicov_allocator allocate, void *user)
{
    if (!handle_enter_to_read(handle, model && cube))
        return handle_finish(handle);
    Mapping mapping = {.handle = handle, .model = &model->fitted, .allocate = allocate, .user = user};
    const WarningMark mark = handle->context.provenance.mark;
    apply(&mapping, cube, &handle->error);
    close_mapping(&mapping, mark);
    return handle_finish(handle);
}

static bool fit_and_score(void *user, Sink *sink, Error *error)
{
    Mapping *mapping = user;
    ResultFiles none = result_files((Paths){0});
    return transform_run(&mapping->transform, &none.sink, sink, error);
}

static bool map(Mapping *mapping, const hsicov_training *training, Error *error)
{
    hsicov *handle = mapping->handle;
    if (training->sums || training->noise)
        return FAIL(error, STATUS_OPTIONS, "hsicov_map makes its own sums; give these to hsicov_fit");
    if (!training_check(handle, training, error) || !cube_open(handle, training->cube, &mapping->input))
        return false;
    const TransformRequest request = {
        command_model(handle->command, &handle->options.settings), &mapping->input, .span = WHOLE_PROGRESS,
        .targets = training_given_targets(handle, training), .names = handle->class_names};
    return transform_open(&mapping->transform, &handle->context, request, error) &&
           deliver_scores(handle, &mapping->input, mapping->allocate, mapping->user, fit_and_score, mapping);
}

int hsicov_map(hsicov *handle, const hsicov_training *training, hsicov_allocator allocate, void *user)
{
    if (!handle_enter_to_read(handle, training && training->cube))
        return handle_finish(handle);
    Mapping mapping = {.handle = handle, .allocate = allocate, .user = user};
    const WarningMark mark = handle->context.provenance.mark;
    map(&mapping, training, &handle->error);
    transform_close(&mapping.transform);
    close_mapping(&mapping, mark);
    return handle_finish(handle);
}
