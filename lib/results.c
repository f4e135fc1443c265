// The library's calls that give results.
#include "engine/covariance.h"
#include "engine/results/estimate.h"
#include "engine/results/warnings.h"
#include "io/overwrite.h"
#include "io/result_files.h"
#include "lib/handle.h"

#include <string.h>

int hsicov_shape(hsicov *handle, int64_t *bands, int64_t *groups)
{
    const Sums *sums = handle_enter(handle, bands && groups) ? handle_sums(handle, &handle->error) : NULL;
    if (sums) {
        *bands = sums->header.bands;
        *groups = sums->header.groups;
    }
    return handle_finish(handle);
}

// Starts a call that needs pixels.
static const Sums *sums_with_group(hsicov *handle, int64_t group, bool arguments_given)
{
    return handle_enter(handle, arguments_given) ? handle_sums_with_group(handle, group, &handle->error)
                                                 : NULL;
}

static bool check_room(size_t size, size_t count, Error *error)
{
    return size >= count ||
           FAIL(error, STATUS_OPTIONS, "there is room for %zu values, and the result has %zu", size, count);
}

int hsicov_bands(hsicov *handle, int64_t *numbers, double *wavelengths, size_t size)
{
    const Sums *sums = sums_with_group(handle, 0, numbers && wavelengths);
    if (!sums || !check_room(size, (size_t)sums->header.bands, &handle->error))
        return handle_finish(handle);
    for (int64_t band = 0; band < sums->header.bands; band++) {
        numbers[band] = sums->header.source_bands[band];
        wavelengths[band] = sums->header.wavelengths ? sums->header.wavelengths[band] : NAN;
    }
    return HSICOV_OK;
}

int hsicov_grouped_by(hsicov *handle, enum hsicov_grouping *grouping)
{
    const Sums *sums = sums_with_group(handle, 0, grouping);
    if (sums)
        *grouping = (enum hsicov_grouping)sums->header.grouping;
    return handle_finish(handle);
}

int hsicov_review(hsicov *handle)
{
    const Sums *sums = sums_with_group(handle, 0, true);
    if (sums)
        warn_about_sums(&handle->context, sums, &handle->error);
    return handle_finish(handle);
}

int hsicov_to_bytes(hsicov *handle, void *bytes, size_t room, size_t *size)
{
    const Sums *sums = sums_with_group(handle, 0, size);
    if (!sums)
        return handle_finish(handle);
    *size = (size_t)sums_to_bytes(sums, NULL);
    if (bytes && check_room(room, *size, &handle->error))
        sums_to_bytes(sums, bytes);
    return handle_finish(handle);
}

int hsicov_group_id(hsicov *handle, int64_t group, int64_t *id)
{
    const Sums *sums = sums_with_group(handle, group, id);
    if (sums)
        *id = sums->header.ids[group];
    return handle_finish(handle);
}

int hsicov_count(hsicov *handle, int64_t group, int64_t *count)
{
    const Sums *sums = sums_with_group(handle, group, count);
    if (sums)
        *count = moments_count(&sums->moments[group]);
    return handle_finish(handle);
}

static int copy_estimate(hsicov *handle, int64_t group, bool matrix, double *values, size_t size)
{
    const Sums *sums = sums_with_group(handle, group, values);
    if (!sums || !handle_check_complete(handle, sums, &handle->error))
        return handle_finish(handle);
    Error *error = &handle->error;
    const size_t count = (size_t)(sums->header.bands * (matrix ? sums->header.bands : 1));
    if (!check_room(size, count, error))
        return handle_finish(handle);
    Settings settings = handle->options.settings;
    // The mean needs one pixel, and no inverse.
    if (!matrix) {
        settings.matrix = MATRIX_COVARIANCE;
        settings.ddof = 0;
    }
    Arena arena = {0};
    Estimator estimator;
    Estimate estimate;
    // With few pixels, a second matrix would take a good part of the whole call's time.
    const bool in_place = matrix && settings.matrix == MATRIX_COVARIANCE &&
                          moments_count(&sums->moments[group]) > settings.ddof;
    if (estimator_init_in(&estimator, &settings, sums, in_place ? values : NULL, &arena, error) &&
        estimator_run(&estimator, sums, group, &estimate, error) == OUTCOME_DONE && !in_place)
        memcpy(values, matrix ? estimate.matrix : estimate.mean, count * sizeof *values);

    arena_free(&arena);
    return handle_finish(handle);
}

int hsicov_mean(hsicov *handle, int64_t group, double *mean, size_t size)
{
    return copy_estimate(handle, group, false, mean, size);
}

int hsicov_matrix(hsicov *handle, int64_t group, double *matrix, size_t size)
{
    return copy_estimate(handle, group, true, matrix, size);
}

static bool check_overwrite(const hsicov *handle, const char *path, Error *error)
{
    OverwriteCheck check = {0};
    bool ok = overwrite_claim(&check, path, path, error);
    for (int64_t i = 0; ok && i < handle->read.count; i++)
        ok = overwrite_check_file(&check, handle->read.items[i], error);
    overwrite_close(&check);
    return ok;
}

static bool save(hsicov *handle, const Sums *sums, ResultFiles *files, Error *error)
{
    const char *path = files->paths.items[0];
    if (!result_files_check_formats(files->paths, error))
        return false;
    if (strcmp(path, "-") == 0)
        return FAIL(error, STATUS_OPTIONS, "⟪the library does not print⟫; name a .json file");
    if (files->sink.wants_estimates && !handle_check_complete(handle, sums, error))
        return false;
    if (!check_overwrite(handle, path, error) ||
        !handle_blame_file(handle, result_files_open(files, NULL, error)))
        return false;
    if (!handle_blame_file(handle, covariance_of_sums(&handle->context, sums, &files->sink, error)))
        return false;
    return handle_blame_file(handle, result_files_publish(files, error));
}

int hsicov_save(hsicov *handle, const char *path)
{
    const Sums *sums = sums_with_group(handle, 0, path);
    if (sums) {
        ResultFiles files = result_files((Paths){&path, 1});
        files.writing = handle->options.writing;
        save(handle, sums, &files, &handle->error);
        result_files_close(&files);
    }
    return handle_finish(handle);
}
