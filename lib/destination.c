#include "lib/destination.h"

#include "io/overwrite.h"

typedef struct {
    hsicov *handle;
    const Input *input;
    ScoreMaker *make;
    void *user;
    CallerRaster raster;
    Paths paths;
} Delivery;

static bool into_memory(void *user, Error *error)
{
    Delivery *delivery = user;
    return delivery->make(delivery->user, &delivery->raster.sink, error);
}

static bool check_overwrite(const Delivery *delivery, FileWatch watch, Error *error)
{
    OverwriteCheck check = {0};
    bool ok = true;
    for (int64_t i = 0; ok && i < delivery->paths.count; i++)
        ok = overwrite_claim(&check, delivery->paths.items[i], delivery->input->header.origin, error);
    const Paths read = watch_paths(watch, &check.arena, error);
    for (int64_t i = 0; !error->status && i < read.count; i++)
        overwrite_check_file(&check, read.items[i], error);
    overwrite_close(&check);
    return !error->status;
}

static bool into_files(void *user, Error *error)
{
    const Delivery *delivery = user;
    hsicov *handle = delivery->handle;
    const Input *input = delivery->input;
    RasterFiles files =
        raster_files(delivery->paths, input->source, &handle->options.settings, &handle->context.log);
    files.writing = handle->options.writing;
    bool ok = check_overwrite(delivery, input->watch, error) &&
              handle_blame_file(handle, raster_files_open(&files, error));
    ok = ok && check_overwrite(delivery, files.table_watch, error) &&
         delivery->make(delivery->user, &files.sink, error);
    // The work may have read more files, such as a gas's.
    ok = ok && check_overwrite(delivery, input->watch, error) &&
         handle_blame_file(handle, raster_files_publish(&files, error));
    raster_files_close(&files);
    return ok;
}

bool deliver_scores(hsicov *handle, const Input *input, hsicov_allocator allocate, void *allocator_user,
                    ScoreMaker *make, void *user)
{
    Error *error = &handle->error;
    const Options *options = &handle->options;
    const Cube *cube = &input->source->cube;
    Delivery delivery = {handle, input, make, user,
                         .raster = caller_raster(allocate, allocator_user, cube->on_card)};
    if (allocate && (options->settings.glt || options->settings.ortho))
        return FAIL(error, STATUS_OPTIONS, "a look-up table is for a raster that is written; add ⟦--output⟧");
    if (allocate)
        return context_attempt(&handle->context, into_memory, &delivery, error);
    if (!options->outputs.count)
        return FAIL(error, STATUS_OPTIONS, "the scores need an allocator, or the option output");
    Arena arena = {0};
    for (int64_t i = 0; !error->status && i < options->outputs.count; i++)
        paths_add(&delivery.paths,
                  path_expand_output(options->outputs.items[i], cube->name, cube->path, &arena, error),
                  &arena, error);
    const bool ok = !error->status && context_attempt(&handle->context, into_files, &delivery, error);
    arena_free(&arena);
    return ok;
}
