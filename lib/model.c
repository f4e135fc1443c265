// The library's calls that fit a model, and read it.
#include "lib/model.h"

#include "base/blas_threads.h"
#include "engine/memory.h"
#include "engine/model/target.h"
#include "lib/cube.h"

#include <inttypes.h>
#include <stdlib.h>

// One call of hsicov_fit.
typedef struct {
    hsicov *handle;
    const hsicov_training *training;
    const Sums *sums, *noise;
    Settings settings;
    ModelRecipe recipe;
    Input input; // open if the training names a cube
    Arena arena;
} Fit;

static bool choose_kind(Fit *fit, Error *error)
{
    Options options = fit->handle->options;
    const Command command = fit->handle->command;
    if (command != COMMAND_PCA && command != COMMAND_MNF && command != COMMAND_DETECT)
        return FAIL(error, STATUS_OPTIONS, "only a handle for pca, mnf or detect can fit a model");
    if ((command == COMMAND_MNF) != (fit->training->noise != NULL))
        return FAIL(error, STATUS_OPTIONS, "mnf needs sums of the noise, and no other model takes them");
    if (fit->training->target && (options.settings.target || command != COMMAND_DETECT))
        return FAIL(error, STATUS_OPTIONS, "only detect takes a target, and only one");
    if (fit->training->target)
        options.settings.target = "target";
    fit->recipe.kind = command_model(command);
    return options_check(&options, command, error);
}

static bool find_sums(Fit *fit, Error *error)
{
    const hsicov_training *training = fit->training;
    fit->sums = handle_sums_with_group(training->sums, 0, error);
    if (!fit->sums || !handle_check_complete(training->sums, fit->sums, error))
        return false;
    const SumsHeader *header = &fit->sums->header;
    if (header->noise != NOISE_NONE)
        return FAIL(error, STATUS_FILE, "%s: these are sums of noise, and not of pixels", header->origin);
    if (header->grouping != GROUPING_NONE && fit->recipe.kind != MODEL_DETECTOR)
        return FAIL(error, STATUS_FILE, "%s: these sums are in groups, which only a detector takes",
                    header->origin);

    if (!training->noise)
        return true;
    fit->noise = handle_sums_with_group(training->noise, 0, error);
    if (!fit->noise)
        return false;
    const SumsHeader *noise = &fit->noise->header;
    const bool told_to_scale = fit->settings.scaled == TOGGLE_ON || header->scaled || noise->scaled;
    if (header_applies_scale(header, fit->settings.scaled) ||
        header_applies_scale(noise, fit->settings.scaled))
        fit->settings.scaled = TOGGLE_ON;
    const bool same_units = told_to_scale ||
                            (fit->settings.scaled == TOGGLE_ON && headers_can_rescale(header, noise)) ||
                            (headers_share_bands(header, noise) && headers_share_scaling(header, noise));
    if (!headers_share_bands(header, noise) || !same_units || noise->grouping != GROUPING_NONE)
        return FAIL(error, STATUS_FILE,
                    "%s: the noise differs from the pixels in its bands, scaling or groups", noise->origin);
    return true;
}

static bool copy_target(Fit *fit, Error *error)
{
    const SumsHeader *header = &fit->sums->header;
    const int64_t size = (int64_t)fit->training->target_size;
    if (size != header->bands && size != header->cube_bands)
        return FAIL(error, STATUS_OPTIONS,
                    "the target has %" PRId64 " values, and the cube %" PRId64 " bands", size,
                    header->cube_bands);
    PixelCounts counts;
    double *target = arena_alloc(&fit->arena, header->bands, sizeof *target, error);
    if (!target || !sums_total_counts(fit->sums, &counts, &fit->arena, error))
        return false;
    counts_keep_model_bands(&counts, header, &fit->settings, fit->recipe.good);
    for (int64_t band = 0; band < header->bands; band++) {
        if (!counts.live[band])
            continue;
        target[band] = fit->training->target[size == header->bands ? band : header->source_bands[band]];
        if (!isfinite(target[band]))
            return FAIL(error, STATUS_OPTIONS, "the target has no finite value in band %" PRId64,
                        header->source_bands[band] + 1);
    }
    fit->recipe.target = target;
    return true;
}

static bool open_cube(Fit *fit, Error *error)
{
    if (!cube_open(fit->handle, fit->training->cube, &fit->input) ||
        !input_check_bad_band_list(&fit->input, error))
        return false;
    const SumsHeader *header = &fit->sums->header;
    if (fit->input.header.cube_bands != header->cube_bands)
        return FAIL(error, STATUS_FILE, "%s: differs from %s in its bands%s", header->origin,
                    fit->input.header.origin, headers_band_difference(header, &fit->input.header).text);
    fit->recipe.good = fit->input.selection.good;
    return true;
}

static bool read_target(Fit *fit, Error *error)
{
    fit->recipe.target =
        target_read(&fit->settings, fit->training->cube ? &fit->input : NULL, fit->sums, &fit->arena, error);
    return handle_blame_file(fit->handle, fit->recipe.target);
}

static bool fit_model(Fit *fit, hsicov_model *model, Error *error)
{
    if (!choose_kind(fit, error) || !find_sums(fit, error) || (fit->training->cube && !open_cube(fit, error)))
        return false;
    if (fit->noise)
        fit->recipe.noise = estimate_noise(&fit->settings, fit->noise, &fit->arena, error);
    if (error->status)
        return false;
    if (fit->training->target && !copy_target(fit, error))
        return false;
    if (fit->settings.target && !read_target(fit, error))
        return false;
    Context context = fit->handle->context;
    context.settings = &fit->settings;
    fit->recipe.threads = memory_fitting_threads(&context, &fit->sums->header);
    if (!model_fit(&context, &fit->recipe, fit->sums, WHOLE_PROGRESS, &model->fitted, error))
        return false;
    if (!join_header(&model->origin.sums, &fit->sums->header, error))
        return false;
    model->origin.sums.header.origin = "the model";
    model->origin.sums.header.scaled |= fit->settings.scaled == TOGGLE_ON;
    model->origin.sums.header.unscaled |= fit->settings.scaled == TOGGLE_OFF;
    return true;
}

int hsicov_fit(hsicov *handle, const hsicov_training *training, hsicov_model **model)
{
    if (!handle_enter(handle, training && training->sums && model))
        return handle_status(handle);
    Fit fit = {.handle = handle, .training = training, .settings = handle->options.settings};
    *model = calloc(1, sizeof **model);
    if (!*model) {
        error_set(&handle->error, STATUS_MEMORY, "out of memory");
    } else if (!fit_model(&fit, *model, &handle->error)) {
        hsicov_model_free(*model);
        *model = NULL;
    }
    input_close(&fit.input);
    arena_free(&fit.arena);
    return handle_status(handle);
}

void hsicov_model_free(hsicov_model *model)
{
    if (!model)
        return;
    model_free(&model->fitted);
    sums_free(&model->origin.sums);
    free(model);
}

static bool enter_with_components(hsicov *handle, const hsicov_model *model, bool arguments_given)
{
    if (!handle_enter(handle, model && arguments_given))
        return false;
    return model->fitted.kind != MODEL_DETECTOR ||
           FAIL(&handle->error, STATUS_OPTIONS, "a detector has no components");
}

int hsicov_get_components(hsicov *handle, const hsicov_model *model, hsicov_components *components)
{
    if (!enter_with_components(handle, model, components))
        return handle_status(handle);
    const Model *fitted = &model->fitted;
    *components = (hsicov_components){.count = fitted->components.count,
                                      .bands = fitted->summed_bands,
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
        return handle_status(handle);
    const Model *fitted = &model->fitted;
    const int blas_threads = blas_keep_to_one_thread();
    components_rebuild(&fitted->components, fitted->mean, fitted->summed_bands, scores, pixels, values);
    blas_restore_threads(blas_threads);
    return HSICOV_OK;
}
