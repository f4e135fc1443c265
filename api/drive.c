#include "api/drive.h"

#include "core/clock.h"
#include "gpu/gpu.h"

// Stretches end after a count of blocks, not at a time, so that rounding repeats.
enum { STRETCH_BLOCKS_PER_WORKER = 8 };

typedef struct {
    const Job *job;
    const Drive *drive;
    int64_t lines_done;
} Meter;

static bool go_on(void *user, int64_t pixels_done)
{
    const Meter *meter = user;
    const Drive *drive = meter->drive;
    const double lines = (double)meter->lines_done + (double)pixels_done / (double)drive->window.samples;
    return job_go_on(meter->job, span_part(drive->span, lines, 0, (double)drive->window.lines).start,
                     &(Error){0});
}

static bool run_stretch(Job *job, const StreamSetup *setup, Stream *stream, Drive *drive, Meter *meter,
                        Error *error)
{
    Window rest = drive->window;
    rest.line += meter->lines_done;
    rest.lines -= meter->lines_done;
    const int64_t blocks =
        drive->reached ? (int64_t)STRETCH_BLOCKS_PER_WORKER * setup->plan.workers : INT64_MAX;
    Streamed streamed;
    Error halt = {0};
    const bool ran = stream_run(stream, rest, blocks, &streamed, &halt);
    job->facts.bytes += streamed.bytes;
    drive->pixels += streamed.pixels;
    meter->lines_done += setup->survey ? rest.lines : streamed.lines;
    const bool whole = ran || (halt.status == STATUS_CANCELLED && drive->reached);
    if (whole && !setup->survey &&
        !(setup->backend->flush(setup->backend, error) &&
          (!drive->reached || drive->reached(drive->user, streamed.lines, !ran, error))))
        return false;
    return ran || FAIL(error, halt.status, "%s", halt.text);
}

bool drive_stream(Job *job, StreamSetup setup, Drive *drive, Error *error)
{
    if (drive->window.lines <= 0 || drive->window.samples <= 0)
        return true;
    const double start = clock_seconds();
    if (job->facts.stream_seconds == 0)
        job->facts.setup_seconds = start - job->started;
    Meter meter = {job, drive, 0};
    setup.watcher = (Watcher){go_on, &meter};
    setup.resumable = drive->reached;
    Stream *stream = stream_open(&setup, error);
    bool ok = stream;
    while (ok && meter.lines_done < drive->window.lines)
        ok = run_stretch(job, &setup, stream, drive, &meter, error);
    stream_close(stream);
    const double seconds = clock_seconds() - start;
    const char *path = setup.selection.source->cube.path;
    job->facts.stream_seconds += seconds;
    job->facts.gpu_bytes = max64(job->facts.gpu_bytes, setup.backend->device_taken);
    if (error->status == STATUS_GPU)
        error_prefix(error, "%s", path);
    if (ok)
        log_say(&job->log, LEVEL_DETAIL, "%s: %s took %.3f s", path,
                setup.survey      ? "finding the live bands"
                : setup.task.rows ? "projecting"
                                  : "summing",
                seconds);
    if (ok && setup.backend == job->engine.gpu && !setup.survey)
        log_say(&job->log, LEVEL_DETAIL, "%s: longest launch %.3f ms, %.1f MiB taken", setup.backend->name,
                gpu_longest_launch_ms(setup.backend), (double)setup.backend->device_taken / MIB);
    return ok;
}

Window drive_narrow(Window window, const Choice *choice)
{
    if (!choice->column_width)
        return window;
    const int64_t left = max64(window.sample, choice->ids[0] - 1);
    const int64_t right =
        min64(window.sample + window.samples, choice->ids[choice->groups - 1] - 1 + choice->column_width);
    return (Window){window.line, window.lines, left, max64(0, right - left)};
}
