#include "app/checkpoint.h"

#include "app/outputs.h"
#include "base/clock.h"
#include "base/redact.h"
#include "io/common/file.h"
#include "io/hcs/sums_file.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool refuse(const char *path, const char *changed, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: this checkpoint does not match the run, as the %s changed; delete it to start over",
                path, changed);
}

// Returns what differs between the saved work and this run's, or NULL.
static const char *change(const Sums *saved, const Sums *sums)
{
    if (saved->part_count != sums->part_count)
        return "inputs";
    for (int64_t i = 0; i < sums->part_count; i++) {
        const Coverage *a = &saved->parts[i], *b = &sums->parts[i];
        if (a->identity != b->identity)
            return "inputs";
        if (a->selection != b->selection)
            return "header, ignore value, masks or labels";
        if (memcmp(&a->wanted, &b->wanted, sizeof(Window)) != 0)
            return "lines or samples";
        if (a->stamp != b->stamp || a->covered.line != b->covered.line)
            return "input files, the shard or the rule for bad bands";
    }
    const SumsHeader *is = &sums->header, *was = &saved->header;
    if (headers_share_bands(was, is) && (was->rescaled != is->rescaled || !headers_share_scaling(was, is)))
        return "scaling";
    const char *what = headers_difference(was, is);
    if (!what && (was->groups != is->groups || was->arithmetic != is->arithmetic))
        return "groups or data type";
    return what;
}

static bool take_saved(const CheckpointFile *file, const SumsFile *moments, const Sums *saved, Sums *sums,
                       Error *error)
{
    const char *path = file->options->checkpoint, *changed = change(saved, sums);
    if (changed)
        return refuse(path, changed, error);
    int64_t lines = 0;
    for (int64_t i = 0; i < sums->part_count; i++) {
        join_lines(&sums->parts[i], &saved->parts[i]);
        lines += sums->parts[i].covered.lines;
    }
    if (!join_moments(sums, sums_addend(moments), error))
        return false;
    log_say(file->log, LEVEL_NOTICE, "%s: resuming after %" PRId64 " lines", path, lines);
    return true;
}

static bool read_or_start(const CheckpointFile *file, Sums *sums, Error *error)
{
    const char *path = file->options->checkpoint;
    if (!check_writable(path, error))
        return false;
    // A batch keeps its place by saving each cube's empty sums over those of the cube before.
    const bool batch = !file->options->pool && file->options->inputs.count > 1;
    if (access(path, F_OK) != 0)
        return !batch || sums_save(sums, path, error);
    SumsFile moments;
    Sums saved = {0};
    bool ok = sums_open(path, &moments, NULL, &saved, error);
    if (ok && batch && strcmp(saved.parts->path, sums->parts->path) != 0)
        ok = sums_save(sums, path, error);
    else if (ok)
        ok = take_saved(file, &moments, &saved, sums, error);
    sums_free(&saved);
    return ok;
}

static bool resume(Checkpoint *checkpoint, Sums *sums, Error *error)
{
    CheckpointFile *file = (CheckpointFile *)checkpoint;
    file->saved_at = clock_seconds();
    file->refused = !read_or_start(file, sums, error);
    return !file->refused;
}

static bool is_due(const Checkpoint *checkpoint)
{
    const CheckpointFile *file = (const CheckpointFile *)checkpoint;
    return clock_seconds() - file->saved_at >= file->options->checkpoint_seconds;
}

static bool save(Checkpoint *checkpoint, const Sums *sums, bool stopping, Error *error)
{
    CheckpointFile *file = (CheckpointFile *)checkpoint;
    const char *path = file->options->checkpoint;
    sums_settle(sums);
    if (!sums_save(sums, path, error))
        return false;
    file->saved_at = clock_seconds();
    if (stopping)
        log_say(file->log, LEVEL_NOTICE, "%s: saved; the same command goes on from here", path);
    return true;
}

CheckpointFile checkpoint_file(const Invocation *invocation)
{
    return (CheckpointFile){{resume, is_due, save}, &invocation->options, .log = &invocation->context.log};
}

// Sums record a URL as the name of GDAL's virtual file, without its secrets.
static bool is_recorded_as(const char *input, const char *recorded)
{
    Arena arena = {0};
    char *path = file_resolve_url(input, &arena, &(Error){0});
    if (path)
        redact(path);
    const bool same = path && strcmp(path, recorded) == 0;
    arena_free(&arena);
    return same;
}

bool checkpoint_find_input(const Options *options, int64_t first, int64_t step, int64_t *index, Error *error)
{
    const char *path = options->checkpoint;
    const Paths *inputs = &options->inputs;
    *index = -1;
    if (!path || access(path, F_OK) != 0)
        return true;
    *index = first;
    SumsFile file;
    Sums saved = {0};
    const bool opened = sums_open(path, &file, NULL, &saved, error);
    while (opened && *index < inputs->count && !is_recorded_as(inputs->items[*index], saved.parts[0].path))
        *index += step;
    sums_free(&saved);
    return opened && (*index < inputs->count || refuse(path, "inputs", error));
}

void checkpoint_remove(const Options *options)
{
    if (options->checkpoint)
        unlink(options->checkpoint);
}
