#include "io/result_files.h"

#include "io/foreign.h"

bool result_files_check_formats(Paths paths, Error *error)
{
    for (int64_t i = 0; i < paths.count; i++) {
        const Format format = format_of(paths.items[i]);
        if (format == FORMAT_UNKNOWN || format == FORMAT_TIFF)
            return FAIL(error, STATUS_OPTIONS,
                        "%s: the extension names no format for a matrix; use .bin, .img, .dat, .npy, .csv, "
                        ".json, .hcs, .html or .png",
                        paths.items[i]);
    }
    return true;
}

static bool begin(ResultSink *sink, const Sums *sums, const Heading *heading, Error *error)
{
    const ResultFiles *all = (const ResultFiles *)sink;
    for (ResultFile *file = all->files; file < all->files + all->paths.count; file++)
        if (!file->output)
            sums_write_header(&file->sums, sums);
        else if (!output_begin(file->output, heading, error))
            return false;
    return true;
}

static bool add(ResultSink *sink, const Moments *moments, const Estimate *estimate,
                const Diagnosis *diagnosis, Error *error)
{
    const ResultFiles *all = (const ResultFiles *)sink;
    for (ResultFile *file = all->files; file < all->files + all->paths.count; file++)
        if (!file->output)
            sums_write_moments(&file->sums, moments);
        else if (!output_add(file->output, estimate, diagnosis, error))
            return false;
    return true;
}

static bool finish(ResultSink *sink, const Sums *sums, const Facts *facts, Error *error)
{
    const ResultFiles *all = (const ResultFiles *)sink;
    const OutputEnding ending = {facts, sums, all->scores, all->writing.sync};
    for (ResultFile *file = all->files; file < all->files + all->paths.count; file++) {
        if (!file->output)
            sums_write_coverage(&file->sums, sums);
        const bool finished = file->output ? output_finish(file->output, ending, error)
                                           : staged_finish(file->sums.staged, all->writing.sync, error);
        if (!finished)
            return false;
    }
    return true;
}

ResultFiles result_files(Paths paths)
{
    ResultSink sink = {.begin = begin, .add = add, .finish = finish};
    for (int64_t i = 0; i < paths.count; i++) {
        const Format format = format_of(paths.items[i]);
        sink.wants_sums |= format == FORMAT_SUMS;
        sink.wants_estimates |= format != FORMAT_SUMS;
        sink.wants_diagnosis |= format == FORMAT_HTML || format == FORMAT_PNG;
    }
    return (ResultFiles){.sink = sink, .paths = paths};
}

bool result_files_open(ResultFiles *files, const Printer *printer, Error *error)
{
    files->files = arena_alloc(&files->arena, files->paths.count, sizeof *files->files, error);
    for (int64_t i = 0; !error->status && i < files->paths.count; i++) {
        const char *path = files->paths.items[i];
        if (!foreign_check(path, files->writing, error))
            return false;
        if (format_of(path) == FORMAT_SUMS)
            files->files[i].sums.staged = staged_open(path, error);
        else
            files->files[i].output = output_open(path, printer, error);
    }
    return !error->status;
}

bool result_files_write_plume(const ResultFiles *files, const PlumeSummary *plume, const Facts *facts,
                              Error *error)
{
    const OutputEnding ending = {facts, NULL, files->scores, files->writing.sync};
    for (const ResultFile *file = files->files; file < files->files + files->paths.count; file++)
        if (!output_write_plume(file->output, plume, ending, error))
            return false;
    return true;
}

bool result_files_publish(const ResultFiles *files, Error *error)
{
    for (const ResultFile *file = files->files; file < files->files + files->paths.count; file++)
        if (!(file->output ? output_publish(file->output, error) : staged_publish(file->sums.staged, error)))
            return false;
    return true;
}

void result_files_close(ResultFiles *files)
{
    for (int64_t i = 0; files->files && i < files->paths.count; i++) {
        output_close(files->files[i].output);
        staged_close(files->files[i].sums.staged);
    }
    arena_free(&files->arena);
}
