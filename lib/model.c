// The library's calls that fit a model, and read it.
#include "lib/model.h"

#include "base/blas_threads.h"
#include "core/join.h"
#include "engine/model/apply.h"
#include "engine/model/rebuild.h"
#include "lib/cube.h"

#include <stdlib.h>

bool training_check(const hsicov *handle, const hsicov_training *training, Error *error)
{
    Options options = handle->options;
    const Command command = handle->command;
    if (command != COMMAND_PCA && command != COMMAND_MNF && command != COMMAND_DETECT &&
        command != COMMAND_CLASSIFY)
        return FAIL(error, STATUS_OPTIONS, "only a handle for pca, mnf, detect or classify can fit a model");
    const bool needs_sums =
        command_model(command, &options.settings)->needs_noise && options.settings.noise != NOISE_REGRESSION;
    if (needs_sums != (training->noise != NULL) && training->sums)
        return FAIL(error, STATUS_OPTIONS, "mnf needs sums of the noise, and no other model takes them");
    if (training->target && (options.settings.targets.count || command != COMMAND_DETECT))
        return FAIL(error, STATUS_OPTIONS,
                    "only detect takes targets, from memory or from files but not both");
    if (training->target)
        options.settings.targets.count = 1;
    return options_check(&options, command, error);
}

GivenTargets training_given_targets(const hsicov *handle, const hsicov_training *training)
{
    return (GivenTargets){training->target ? 1 + handle->further_targets : 0, training->target,
                          .size = (int64_t)training->target_size};
}

void hsicov_set_target_count(hsicov *handle, int64_t count)
{
    if (handle)
        handle->further_targets = max64(count, 1) - 1;
}

int hsicov_set_class_names(hsicov *handle, const char *const *names, size_t count)
{
    bool given = names || !count;
    for (size_t i = 0; given && i < count; i++)
        given = names[i];
    if (handle_enter(handle, given))
        class_names_copy(&handle->class_names, (ClassNames){names, (int64_t)count}, &handle->arena,
                         &handle->error);
    return handle_finish(handle);
}

int hsicov_group_name(hsicov *handle, int64_t group, const char **name)
{
    const Sums *sums =
        handle_enter(handle, name) ? handle_sums_with_group(handle, group, &handle->error) : NULL;
    if (sums)
        *name = class_name(sums->header.names, sums->header.ids[group]);
    return handle_finish(handle);
}

int64_t hsicov_model_outputs(const hsicov_model *model)
{
    if (!model)
        return 0;
    const ModelKind *kind = model->fitted.kind;
    return kind->id == MODEL_LOCAL_RX || model_classifies(kind) ? 1 : shape_outputs(model->fitted.shape);
}

static bool fit(hsicov *handle, const hsicov_training *given, Input *input, Model *model, Error *error)
{
    if (!training_check(handle, given, error))
        return false;
    const Sums *sums = handle_sums_with_group(given->sums, 0, error);
    if (!sums || !handle_check_complete(given->sums, sums, error))
        return false;
    const Sums *noise = given->noise ? handle_sums_with_group(given->noise, 0, error) : NULL;
    if (error->status || (given->cube && !cube_open(handle, given->cube, input)))
        return false;
    GivenTargets targets = training_given_targets(handle, given);
    const Training training = {command_model(handle->command, &handle->options.settings),
                               given->cube ? input : NULL, &targets, handle->class_names};
    const bool fitted =
        targets_read(&targets, &handle->options.settings, given->cube ? input : NULL, &sums->header, error) &&
        model_fit_sums(&handle->context, &training, sums, noise, model, error);
    arena_free(&targets.arena);

    model->summed.origin = "the model";
    return fitted;
}

int hsicov_fit(hsicov *handle, const hsicov_training *training, hsicov_model **model)
{
    if (!handle_enter_to_read(handle, training && training->sums && model))
        return handle_finish(handle);
    Input input = {0};
    *model = calloc(1, sizeof **model);
    if (!*model) {
        error_set(&handle->error, STATUS_MEMORY, "out of memory");
    } else if (!fit(handle, training, &input, &(*model)->fitted, &handle->error)) {
        hsicov_model_free(*model);
        *model = NULL;
    }
    input_close(&input);
    return handle_finish(handle);
}

void hsicov_model_free(hsicov_model *model)
{
    if (!model)
        return;
    model_free(&model->fitted);

    free(model);
}

static bool enter_with_components(hsicov *handle, const hsicov_model *model, bool arguments_given)
{
    if (!handle_enter(handle, model && arguments_given))
        return false;
    return model_has_components(model->fitted.kind) ||
           FAIL(&handle->error, STATUS_OPTIONS, "a detector has no components");
}

int hsicov_get_components(hsicov *handle, const hsicov_model *model, hsicov_components *components)
{
    if (!enter_with_components(handle, model, components))
        return handle_finish(handle);
    const Model *fitted = &model->fitted;
    *components = (hsicov_components){.count = fitted->components.count,
                                      .bands = fitted->summed.bands,
                                      .eigenvalue_count = fitted->components.used_bands,
                                      .mean = fitted->mean,
                                      .eigenvalues = fitted->components.eigenvalues,
                                      .weights = fitted->components.weights,
                                      .scaled = fitted->header.scaled};
    return HSICOV_OK;
}

int hsicov_rebuild(hsicov *handle, const hsicov_model *model, const double *scores, int32_t pixels,
                   double *values)
{
    if (!enter_with_components(handle, model, scores && values) || pixels < 1)
        return handle_finish(handle);
    const Model *fitted = &model->fitted;
    const int blas_threads = blas_keep_to_one_thread();
    components_rebuild(&fitted->components, fitted->mean, fitted->summed.bands, scores, pixels, values);
    blas_restore_threads(blas_threads);
    return HSICOV_OK;
}

int hsicov_rebuild_pixels(hsicov *handle, const hsicov_model *model, const hsicov_array *scores,
                          int64_t pixels, void *values)
{
    if (!enter_with_components(handle, model, scores && scores->values && values))
        return handle_finish(handle);
    const Rebuilding what = {&model->fitted,
                             scores->values,
                             scores->strides[0],
                             scores->strides[2],
                             scores->type == HSICOV_FLOAT32,
                             pixels,
                             values};
    if (scores->swapped || (!what.single && scores->type != HSICOV_FLOAT64))
        error_set(&handle->error, STATUS_OPTIONS,
                  "the scores must be float32 or float64, in the machine's byte order");
    else
        rebuild_pixels(&handle->context, &what, &handle->error);
    return handle_finish(handle);
}
