#include "io/common/raw.h"

#include "io/common/shuffle.h"

#include <stdlib.h>
#include <string.h>

// The scratch buffer is small enough to stay in a core's own cache between the read and the copy.
enum { SCRATCH_BYTES = 128 * 1024, BATCH_EXTENTS = 2048 };
_Static_assert(SCRATCH_BYTES >= MAX_BANDS * sizeof(double), "the scratch buffer holds any pixel");

typedef struct {
    int64_t start, size;
} Extent;

// A window is a series of extents of the file, in the order in which the caller wants them. Extents that
// touch are joined, and those that lie close together are fetched as one batch.
typedef struct {
    Reader reader;
    const Cube *cube;
    RawLayout layout;
    Bytes *bytes;
    const int64_t *bands;
    int64_t band_count;
    int64_t run_count;

    Extent growing;
    Extent batch[BATCH_EXTENTS];
    int batch_count;
    char *out; // NULL while a window is only expected
    char scratch[SCRATCH_BYTES];
    Extent runs[]; // of neighbouring bands
} RawReader;

static bool fetch_batch(RawReader *raw, Error *error)
{
    const int count = raw->batch_count;
    const Extent *extents = raw->batch;
    const int64_t start = extents[0].start, size = extents[count - 1].start + extents[count - 1].size - start;
    char *out = raw->out;
    raw->batch_count = 0;
    if (!out) {
        raw->bytes->expect(raw->bytes, start, size);
        return true;
    }
    if (!raw->bytes->read(raw->bytes, start, size, count == 1 ? out : raw->scratch, error))
        return false;
    for (int i = 0; i < count; i++) {
        if (count > 1)
            memcpy(out, raw->scratch + (extents[i].start - start), (size_t)extents[i].size);
        out += extents[i].size;
    }
    raw->out = out;
    return true;
}

static inline bool add_to_batch(RawReader *raw, Extent extent, Error *error)
{
    if (raw->batch_count) {
        const Extent last = raw->batch[raw->batch_count - 1];
        const int64_t gap = extent.start - last.start - last.size;
        // A long extent is cheaper to read in place than to copy.
        const bool joins = gap + extent.size / 4 <= raw->bytes->cheap_gap && raw->bytes->cheap_gap &&
                           extent.start + extent.size - raw->batch[0].start <= SCRATCH_BYTES &&
                           raw->batch_count < BATCH_EXTENTS;
        if (!joins && !fetch_batch(raw, error))
            return false;
    }
    raw->batch[raw->batch_count++] = extent;
    return true;
}

// `first` and `count` are in values.
static inline bool want(RawReader *raw, int64_t first, int64_t count, Error *error)
{
    const int64_t size = type_bytes(raw->cube->type);
    const Extent extent = {raw->layout.offset + first * size, count * size}, grown = raw->growing;
    if (grown.start + grown.size == extent.start) {
        raw->growing.size += extent.size;
        return true;
    }
    raw->growing = extent;
    return !grown.size || add_to_batch(raw, grown, error);
}

// Asks for the window's samples in `count` successive rows of the file.
static bool want_rows(RawReader *raw, Window window, int64_t row, int64_t count, Error *error)
{
    const int64_t samples = raw->cube->samples;
    if (window.samples == samples)
        return want(raw, row * samples, count * samples, error);
    for (int64_t i = row; i < row + count; i++)
        if (!want(raw, i * samples + window.sample, window.samples, error))
            return false;
    return true;
}

static bool want_bsq(RawReader *raw, Window window, Error *error)
{
    for (const Extent *run = raw->runs; run < raw->runs + raw->run_count; run++)
        for (int64_t band = run->start; band < run->start + run->size; band++)
            if (!want_rows(raw, window, band * raw->cube->lines + window.line, window.lines, error))
                return false;
    return true;
}

static bool want_bil(RawReader *raw, Window window, Error *error)
{
    for (int64_t line = window.line; line < window.line + window.lines; line++)
        for (const Extent *run = raw->runs; run < raw->runs + raw->run_count; run++)
            if (!want_rows(raw, window, line * raw->cube->bands + run->start, run->size, error))
                return false;
    return true;
}

static bool want_bip(RawReader *raw, Window window, Error *error)
{
    const int64_t bands = raw->cube->bands;
    for (int64_t line = window.line; line < window.line + window.lines; line++)
        if (!want(raw, (line * raw->cube->samples + window.sample) * bands, window.samples * bands, error))
            return false;
    return true;
}

static bool read_extents(RawReader *raw, Window window, Error *error)
{
    static bool (*const walks[])(RawReader *, Window, Error *) = {
        [INTERLEAVE_BSQ] = want_bsq, [INTERLEAVE_BIL] = want_bil, [INTERLEAVE_BIP] = want_bip};
    raw->growing = (Extent){0};
    raw->batch_count = 0;
    if (!walks[raw->cube->interleave](raw, window, error))
        return false;
    return add_to_batch(raw, raw->growing, error) && fetch_batch(raw, error);
}

// In BIP, unchosen bands are too short to skip: whole pixels are read, and the bands picked from them.
static bool read_and_pick(RawReader *raw, Window window, Error *error)
{
    const int64_t size = type_bytes(raw->cube->type), pixel_bytes = raw->cube->bands * size;
    const int64_t rows = window.samples == raw->cube->samples ? 1 : window.lines;
    const int64_t row_pixels = window.lines * window.samples / rows, step = SCRATCH_BYTES / pixel_bytes;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t first = (window.line + row) * raw->cube->samples + window.sample;
        for (int64_t done = 0; done < row_pixels; done += step) {
            const int64_t count = min64(step, row_pixels - done);
            if (!raw->bytes->read(raw->bytes, raw->layout.offset + (first + done) * pixel_bytes,
                                  count * pixel_bytes, raw->scratch, error))
                return false;
            raw->out =
                pick_bands(raw->out, raw->scratch, count, pixel_bytes, raw->bands, raw->band_count, 0, size);
        }
    }
    return true;
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    RawReader *raw = (RawReader *)reader;
    raw->out = values;
    const bool picks = raw->cube->interleave == INTERLEAVE_BIP && raw->band_count < raw->cube->bands;
    if (!(picks ? read_and_pick(raw, window, error) : read_extents(raw, window, error)))
        return false;
    to_machine_order(values, raw->out, type_bytes(raw->cube->type), raw->layout.big_endian);
    return true;
}

static void expect_window(Reader *reader, Window window)
{
    RawReader *raw = (RawReader *)reader;
    raw->out = NULL;
    read_extents(raw, window, &(Error){0});
}

static void close_reader(Reader *reader)
{
    RawReader *raw = (RawReader *)reader;
    raw->bytes->close(raw->bytes);
    free(raw);
}

int64_t raw_reader_bytes(const Cube *cube)
{
    return (int64_t)sizeof(RawReader) + cube->bands * (int64_t)sizeof(Extent) + KIB;
}

Reader *raw_open(const Cube *cube, const RawLayout *layout, Bytes *bytes, const int64_t *bands,
                 int64_t band_count, Error *error)
{
    RawReader *raw = reader_alloc(sizeof *raw + (size_t)band_count * sizeof(Extent), cube->path, error);
    if (!raw) {
        bytes->close(bytes);
        return NULL;
    }
    for (int64_t i = 0; i < band_count; i++) {
        if (i == 0 || bands[i] != bands[i - 1] + 1)
            raw->runs[raw->run_count++].start = bands[i];
        raw->runs[raw->run_count - 1].size++;
    }
    raw->reader = (Reader){read_window, close_reader, bytes->expect ? expect_window : NULL};
    raw->cube = cube;
    raw->layout = *layout;
    raw->bytes = bytes;
    raw->bands = bands;
    raw->band_count = band_count;
    return &raw->reader;
}
