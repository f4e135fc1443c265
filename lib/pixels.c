// The library's calls that add pixels to a handle.
#include "core/coverage.h"
#include "core/join.h"
#include "engine/job.h"
#include "io/hcs/sums_file.h"
#include "lib/cube.h"

typedef struct {
    Context *context;
    Job job;
    Sums *sums;
    Noise noise; // that the same reading also sums, if there is room
} Addition;

// The noise that is to be summed beside the pixels.
typedef struct {
    Noise direction;
    Sums *differences;
} NoiseRequest;

static bool remember_files(hsicov *handle, const char *const *files, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const char *copy = arena_format(&handle->arena, &handle->error, "%s", files[i]);
        if (!copy || !paths_add(&handle->read, copy, &handle->arena, &handle->error))
            return false;
    }
    return true;
}

static bool remember_source(hsicov *handle, const Source *source)
{
    return remember_files(handle, source->cube.files, source->cube.file_count);
}

static bool attempt(void *user, Error *error)
{
    const Addition *addition = user;
    sums_free(addition->sums);
    if (!addition->noise)
        return job_run(addition->context, &addition->job, addition->sums, error);
    sums_free(addition->job.summing.differences);
    return job_run_with_noise(addition->context, addition->job, addition->noise, addition->sums, error);
}

static bool sum_input(hsicov *handle, const Input *input, bool from_file, Sums *sums, NoiseRequest noise)
{
    Error *error = &handle->error;
    Options options = handle->options;
    options.settings.partial = false; // it is for the results, which may be read between scans
    if (!from_file && options.settings.shard.count > 1)
        return FAIL(error, STATUS_OPTIONS,
                    "shard is for files; set it to 1/1 before adding pixels from memory");
    if (options.settings.trim > 0 && (handle->files.moments || handle->memory.moments))
        return FAIL(error, STATUS_OPTIONS,
                    "trim ranks all the pixels together; give them in one call, to an empty handle");
    if (!options_check(&options, COMMAND_COVARIANCE, error))
        return false;
    input_announce(input, &handle->context);
    const Cubes cubes = {input, .shard = options.settings.shard, .identify = from_file};
    const Job job = {{cubes, .all_groups = true, .differences = noise.differences}, .span = WHOLE_PROGRESS};
    const bool summed = context_attempt(&handle->context, attempt,
                                        &(Addition){&handle->context, job, sums, noise.direction}, error);
    handle->error.of_file = from_file && !summed;
    if (!summed || !context_go_on(&handle->context, 1, error))
        return false;
    for (int64_t i = 0; i < input->layers.count; i++)
        if (!remember_source(handle, input->layers.items[i].source))
            return false;
    return remember_source(handle, input->source);
}

// Files and memory are joined only later. What could not be joined then is refused now, or the handle would
// never give a result again.
static bool check_joinable(const Sums *files, const Sums *memory, Error *error)
{
    if (!files->moments || !memory->moments)
        return true;
    if (!join_check_trim(&files->header, &memory->header, error))
        return false;
    const char *what = headers_difference(&files->header, &memory->header);
    const Coverage *part = coverage_last_with_pixels(files, files->part_count);
    for (int64_t band = 0; part && !what && band < part->counts.bands; band++)
        if (memory->parts->counts.live[band] && !part->counts.live[band])
            what = "dead bands";
    return !what || FAIL(error, STATUS_FILE, "%s: differs from the pixels from memory in its %s",
                         files->header.origin, what);
}

static void add_files(hsicov *handle, const Sums *sums)
{
    if (check_joinable(sums, &handle->memory, &handle->error))
        join_sums(&handle->files, sums, &handle->error);
}

// A bad band counts as live even if it is all fill, so it would cost all the pixels of sums where it is dead.
static bool check_marks(const PixelCounts *a, const PixelCounts *b, Error *error)
{
    if (!counts_live_bands(a) || !counts_live_bands(b))
        return true;
    for (int64_t band = 0; band < a->bands && band < b->bands; band++)
        if (a->live[band] ? a->marks[band] && !b->live[band] : b->marks[band] && b->live[band])
            return FAIL(error, STATUS_FILE,
                        "pixels in memory: a band is marked bad in one part, and dead but not marked in "
                        "another; sum them all with ⟦--bands all⟧");
    return true;
}

// The pixels from memory are one cube, so the dead bands of one call may differ from those of another.
static void add_memory(hsicov *handle, Sums *more)
{
    Error *error = &handle->error;
    Sums *cube = &handle->memory;
    if (!check_joinable(&handle->files, more, error))
        return;
    if (!cube->moments) {
        *cube = *more;
        *more = (Sums){0};
        return;
    }
    Sums moments_alone = *more;
    moments_alone.part_count = 0;
    const int64_t pixels = sums_chosen_pixels(more);
    if (!check_marks(&cube->parts->counts, &more->parts->counts, error) ||
        !join_check_pixels(cube, pixels, more->header.origin, error) ||
        !join_sums(cube, &moments_alone, error))
        return;
    cube->added_pixels += pixels;
    counts_merge(&cube->parts->counts, &more->parts->counts);
    sums_settle(cube);
}

static void add_by_origin(hsicov *handle, Sums *sums)
{
    if (sums->part_count == 1 && !sums->parts->identity)
        add_memory(handle, sums);
    else
        add_files(handle, sums);
}

static int finish_adding(hsicov *handle, Sums *added)
{
    sums_free(added);
    sums_free(&handle->joined);
    return handle_finish(handle);
}

static bool sum_cube(hsicov *handle, const hsicov_cube *cube, Sums *sums, NoiseRequest noise)
{
    Input input;
    const bool ok = cube_open(handle, cube, &input) && sum_input(handle, &input, cube->path, sums, noise);
    input_close(&input);
    return ok;
}

int hsicov_add_cube(hsicov *handle, const hsicov_cube *cube)
{
    if (!handle_enter_to_read(handle, cube))
        return handle_finish(handle);
    Sums sums = {0};
    if (sum_cube(handle, cube, &sums, (NoiseRequest){0}))
        add_by_origin(handle, &sums);
    return finish_adding(handle, &sums);
}

int hsicov_scan(hsicov *handle, const char *cube_path)
{
    return hsicov_add_cube(handle, cube_path ? &(hsicov_cube){.path = cube_path} : NULL);
}

static bool set_dense_strides(hsicov_cube *cube, enum hsicov_interleave interleave, Error *error)
{
    Cube shape;
    if ((Interleave)interleave > INTERLEAVE_BIP)
        return FAIL(error, STATUS_OPTIONS, "the interleave is not one of those in hsicov.h");
    if (!cube_describe(cube, &shape, error))
        return false;
    const Strides strides =
        dense_strides((Interleave)interleave, (Window){0, cube->lines, 0, cube->samples}, cube->bands);
    const int64_t size = cube->pixels.type >= HSICOV_FLOAT16 ? 2 : type_bytes(shape.type);
    cube->pixels.strides[0] = strides.line * size;
    cube->pixels.strides[1] = strides.sample * size;
    cube->pixels.strides[2] = strides.band * size;
    return true;
}

static bool check_like_earlier(const SumsHeader *earlier, const SumsHeader *header, Error *error)
{
    if (!earlier->bands)
        return true;
    const char *what = headers_difference(earlier, header);
    if (what || earlier->arithmetic != header->arithmetic || !headers_share_ids(earlier, header))
        return FAIL(error, STATUS_FILE, "these pixels differ from those added before in their %s",
                    what ? what : "type or groups");
    return true;
}

int hsicov_add(hsicov *handle, const void *values, enum hsicov_type type, enum hsicov_interleave interleave,
               int64_t lines, int64_t samples, int64_t bands)
{
    hsicov_cube cube = {
        .lines = lines, .samples = samples, .bands = bands, .pixels = {.values = values, .type = type}};
    if (!handle_enter(handle, values) || !set_dense_strides(&cube, interleave, &handle->error))
        return handle_finish(handle);
    Sums sums = {0};
    if (sum_cube(handle, &cube, &sums, (NoiseRequest){0}) &&
        check_like_earlier(&handle->memory.header, &sums.header, &handle->error))
        add_memory(handle, &sums);
    return finish_adding(handle, &sums);
}

int hsicov_load(hsicov *handle, const char *hcs_path)
{
    if (!handle_enter(handle, hcs_path))
        return handle_finish(handle);
    Sums sums = {0};
    const bool loaded = handle_blame_file(handle, sums_load(hcs_path, &sums, &handle->error));
    sums.header.unscaled |= handle->options.settings.scaled == TOGGLE_OFF;
    if (loaded)
        add_files(handle, &sums);
    return finish_adding(handle, &sums);
}

int hsicov_from_bytes(hsicov *handle, const void *bytes, size_t size)
{
    if (!handle_enter(handle, bytes))
        return handle_finish(handle);
    Sums sums = {0};
    if (sums_from_bytes(bytes, (int64_t)size, &sums, &handle->error))
        add_by_origin(handle, &sums);
    return finish_adding(handle, &sums);
}

static bool check_distinct(const hsicov *handle, const hsicov *other, Error *error)
{
    return handle != other || FAIL(error, STATUS_OPTIONS, "a handle cannot be merged with itself");
}

int hsicov_add_with_noise(hsicov *handle, hsicov *noise, const hsicov_cube *cube)
{
    if (!handle_enter_to_read(handle, noise && cube) || !check_distinct(handle, noise, &handle->error))
        return handle_finish(handle);
    Sums sums = {0}, differences = {0};
    const Noise direction = noise->options.settings.noise;
    noise->error = (Error){0};
    if (!noise_neighbour(direction) || handle->options.settings.noise)
        error_set(&handle->error, STATUS_OPTIONS, "only the second handle must have the option noise");
    else if (sum_cube(handle, cube, &sums, (NoiseRequest){direction, &differences}))
        add_by_origin(handle, &sums);
    if (!handle->error.status) {
        add_by_origin(noise, &differences);
        handle->error = noise->error;
    }
    finish_adding(noise, &differences);
    return finish_adding(handle, &sums);
}

// With `as_more_pixels`, the other's pixels from memory become part of this handle's cube.
static int add_handle(hsicov *handle, const hsicov *other, bool as_more_pixels)
{
    if (!handle_enter(handle, other) || !check_distinct(handle, other, &handle->error))
        return handle_finish(handle);
    Sums sums = {0};
    bool ok = join_sums(&sums, &other->files, &handle->error);
    ok = ok && join_sums(&sums, &other->memory, &handle->error);
    ok = ok && remember_files(handle, other->read.items, other->read.count);
    if (ok && as_more_pixels)
        add_by_origin(handle, &sums);
    else if (ok)
        add_files(handle, &sums);
    return finish_adding(handle, &sums);
}

int hsicov_merge(hsicov *handle, const hsicov *other)
{
    return add_handle(handle, other, false);
}

int hsicov_extend(hsicov *handle, const hsicov *other)
{
    return add_handle(handle, other, true);
}

// Makes sums, with empty moments, for `count` pixels that belong to no cube and no group.
static bool hold_loose_pixels(SumsHeader header, const PixelCounts *like, int64_t count, Sums *sums,
                              Error *error)
{
    header.grouping = GROUPING_NONE;
    header.column_width = 0;
    header.groups = 1;
    header.ids = &(const int64_t){0};
    Coverage part = {.path = header.origin};
    if (!counts_init(&part.counts, header.bands, &sums->arena, error))
        return false;
    for (int64_t band = 0; band < header.bands; band++) {
        part.counts.live[band] = !like || like->live[band];
        part.counts.marks[band] = like ? like->marks[band] : 0;
    }
    part.counts.chosen = part.counts.seen = count;
    return join_header(sums, &header, error) && sums_add_coverage(sums, &part, 1, error) &&
           sums_hold(sums, 1, error);
}

static bool copy_group(const Sums *all, int64_t group, Sums *sums, Error *error)
{
    PixelCounts total;
    if (!sums_total_counts(all, &total, &sums->arena, error) ||
        !hold_loose_pixels(all->header, &total, moments_count(&all->moments[group]), sums, error))
        return false;
    moments_copy(sums->moments, &all->moments[group]);
    return true;
}

int hsicov_add_moments(hsicov *handle, const hsicov_cube *like, int64_t count, const double *mean,
                       const double *covariance)
{
    if (!handle_enter_to_read(handle, like && mean && covariance))
        return handle_finish(handle);
    Input input = {0};
    Sums sums = {0};
    if (like->path || like->pixels.type != HSICOV_FLOAT64 || count < 1 || count > MAX_PIXELS)
        error_set(&handle->error, STATUS_OPTIONS,
                  "moments are of float64 in memory, and of 1 to 2^46 pixels");
    else if (cube_open(handle, like, &input) &&
             hold_loose_pixels(input.header, NULL, count, &sums, &handle->error)) {
        moments_set(sums.moments, count, mean, covariance);
        add_memory(handle, &sums);
    }
    input_close(&input);
    return finish_adding(handle, &sums);
}

int hsicov_take_group(hsicov *handle, hsicov *other, int64_t group)
{
    if (!handle_enter(handle, other) || !check_distinct(handle, other, &handle->error))
        return handle_finish(handle);
    const Sums *all = handle_sums_with_group(other, group, &handle->error);
    Sums sums = {0};
    if (all && copy_group(all, group, &sums, &handle->error) &&
        remember_files(handle, other->read.items, other->read.count))
        add_memory(handle, &sums);
    return finish_adding(handle, &sums);
}
