#include "io/envi/gzip.h"

#include "base/arena.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum {
    INPUT_BYTES = 8 * 1024,
    INFLATE_BYTES = 41 * 1024, // zlib's state and its window
    DISCARD_BYTES = 64 * 1024,
    KEPT_LINES = 2, // a window and its halo may be read in several parts
};

typedef struct {
    z_stream stream;
    int64_t consumed; // offset in the file of the first byte that is not in `input`
    int64_t position; // in the decompressed contents
    bool between_members;
    unsigned char input[INPUT_BYTES];
} Inflater;

// A lane is a stretch of the contents that is read from top to bottom: one band of BSQ, or else the whole
// cube. Each lane has its own place in the stream, so no decompressed copy needs room on a disk.
typedef struct {
    Inflater inflater;
    int64_t lines_done;
    char kept[]; // the last lines
} Lane;

typedef struct {
    Bytes bytes;
    Arena arena;
    Archive archive;
    RawLayout layout;
    Bytes *file;
    int64_t lines, line_bytes;
    Lane **lanes; // NULL for a band that is not read
    int64_t lane_count;
    bool placed;
    Inflater scout; // runs ahead to find where each lane starts
    unsigned char discard[DISCARD_BYTES];
} Gzip;

static bool out_of_memory(const Gzip *gzip, Error *error)
{
    return FAIL(error, STATUS_MEMORY, "%s: out of memory for decompressing it", gzip->archive.path);
}

static bool refill(Gzip *gzip, Inflater *inflater, Error *error)
{
    const int64_t size = min64(INPUT_BYTES, gzip->archive.size - inflater->consumed);
    if (!gzip->file->read(gzip->file, inflater->consumed, size, inflater->input, error))
        return false;
    inflater->consumed += size;
    inflater->stream.next_in = inflater->input;
    inflater->stream.avail_in = (uInt)size;
    return true;
}

// Decompresses up to `position`, or to the end of an undamaged file. With no `out`, the bytes are discarded.
static bool inflate_until(Gzip *gzip, Inflater *inflater, int64_t position, char *out, Error *error)
{
    z_stream *stream = &inflater->stream;
    const int64_t start = inflater->position;
    while (inflater->position < position) {
        if (!stream->avail_in && !refill(gzip, inflater, error))
            return false;
        if (inflater->between_members) {
            // Another member may follow, or the zeros that pad a tape's last block.
            if (!stream->avail_in || *stream->next_in == 0)
                return true;
            inflateReset(stream);
        }
        const int64_t room = min64(position - inflater->position, out ? GIB : DISCARD_BYTES);
        stream->next_out = out ? (Bytef *)out + (inflater->position - start) : gzip->discard;
        stream->avail_out = (uInt)room;
        const int code = inflate(stream, Z_NO_FLUSH);
        inflater->position += room - stream->avail_out;
        inflater->between_members = code == Z_STREAM_END;
        if (code == Z_MEM_ERROR)
            return out_of_memory(gzip, error);
        if (code != Z_OK && code != Z_STREAM_END)
            return FAIL(error, STATUS_FILE, "%s: the gzip data is damaged (%s); copy the file again",
                        gzip->archive.path, code != Z_BUF_ERROR && stream->msg ? stream->msg : "truncated");
    }
    return true;
}

static bool wrong_size(const Gzip *gzip, const Inflater *inflater, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: holds %" PRId64 " bytes once decompressed, but its header describes %" PRId64
                "; check the header's sizes and data type",
                gzip->archive.path, inflater->position, gzip->layout.end);
}

static bool advance(Gzip *gzip, Inflater *inflater, int64_t position, char *out, Error *error)
{
    if (!inflate_until(gzip, inflater, position, out, error))
        return false;
    return inflater->position == position || wrong_size(gzip, inflater, error);
}

// Reads on to the end of the file, where its checksum is.
static bool verify_rest(Gzip *gzip, Inflater *inflater, Error *error)
{
    if (!inflate_until(gzip, inflater, INT64_MAX, NULL, error))
        return false;
    const bool as_stated =
        inflater->position >= gzip->layout.end && inflater->position <= gzip->archive.stated_size;
    return as_stated || wrong_size(gzip, inflater, error);
}

// Puts every lane at its first line, in one pass over the file.
static bool place_lanes(Gzip *gzip, Error *error)
{
    Inflater *scout = &gzip->scout;
    inflateEnd(&scout->stream);
    memset(scout, 0, sizeof *scout);
    if (inflateInit2(&scout->stream, MAX_WBITS + 16) != Z_OK)
        return out_of_memory(gzip, error);
    for (int64_t i = 0; i < gzip->lane_count; i++) {
        Lane *lane = gzip->lanes[i];
        if (!lane)
            continue;
        if (!advance(gzip, scout, gzip->layout.offset + i * gzip->lines * gzip->line_bytes, NULL, error))
            return false;
        Inflater *inflater = &lane->inflater;
        inflateEnd(&inflater->stream);
        if (inflateCopy(&inflater->stream, &scout->stream) != Z_OK)
            return out_of_memory(gzip, error);
        inflater->stream.avail_in = 0;
        inflater->consumed = scout->consumed - scout->stream.avail_in;
        inflater->position = scout->position;
        inflater->between_members = scout->between_members;
        lane->lines_done = 0;
    }
    return gzip->lane_count == 1 || verify_rest(gzip, scout, error);
}

static const char *get_line(Gzip *gzip, Lane *lane, int64_t line, Error *error)
{
    if (!gzip->placed || line < lane->lines_done - KEPT_LINES)
        gzip->placed = place_lanes(gzip, error);
    while (gzip->placed && lane->lines_done <= line) {
        char *slot = lane->kept + lane->lines_done++ % KEPT_LINES * gzip->line_bytes;
        const bool is_end = gzip->lane_count == 1 && lane->lines_done == gzip->lines;
        gzip->placed =
            advance(gzip, &lane->inflater, lane->inflater.position + gzip->line_bytes, slot, error);
        if (gzip->placed && is_end)
            gzip->placed = verify_rest(gzip, &lane->inflater, error);
    }
    return gzip->placed ? lane->kept + line % KEPT_LINES * gzip->line_bytes : NULL;
}

static bool read_contents(Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error)
{
    Gzip *gzip = (Gzip *)bytes;
    for (int64_t done = 0; done < size;) {
        const int64_t at = offset + done - gzip->layout.offset;
        const int64_t row = at / gzip->line_bytes, within = at % gzip->line_bytes;
        const char *line = get_line(gzip, gzip->lanes[row / gzip->lines], row % gzip->lines, error);
        if (!line)
            return false;
        const int64_t part = min64(size - done, gzip->line_bytes - within);
        memcpy((char *)buffer + done, line + within, (size_t)part);
        done += part;
    }
    return true;
}

static void close_gzip(Bytes *bytes)
{
    Gzip *gzip = (Gzip *)bytes;
    for (int64_t i = 0; gzip->lanes && i < gzip->lane_count; i++)
        if (gzip->lanes[i])
            inflateEnd(&gzip->lanes[i]->inflater.stream);
    inflateEnd(&gzip->scout.stream);
    if (gzip->file)
        gzip->file->close(gzip->file);
    arena_free(&gzip->arena);
}

static int64_t count_lanes(const Cube *cube)
{
    return cube->interleave == INTERLEAVE_BSQ ? cube->bands : 1;
}

int64_t gzip_reader_bytes(const Cube *cube)
{
    return (int64_t)sizeof(Gzip) + INFLATE_BYTES +
           count_lanes(cube) * ((int64_t)sizeof(Lane) + INFLATE_BYTES) +
           KEPT_LINES * cube->samples * cube->bands * type_bytes(cube->type);
}

Bytes *gzip_open(const Archive *archive, const Cube *cube, const RawLayout *layout, const int64_t *bands,
                 int64_t band_count, Error *error)
{
    Arena arena = {0};
    Gzip *gzip = arena_alloc(&arena, 1, sizeof *gzip, error);
    if (!gzip)
        return NULL;
    gzip->bytes = (Bytes){read_contents, close_gzip, 0, NULL};
    gzip->arena = arena;
    gzip->archive = *archive;
    gzip->layout = *layout;
    gzip->lines = cube->lines;
    gzip->lane_count = count_lanes(cube);
    gzip->line_bytes = cube->samples * cube->bands / gzip->lane_count * type_bytes(cube->type);
    gzip->lanes = arena_alloc(&gzip->arena, gzip->lane_count, sizeof(Lane *), error);
    gzip->file = file_open(archive->path, error);
    bool ok = gzip->lanes && gzip->file;
    for (int64_t i = 0; ok && i < min64(band_count, gzip->lane_count); i++) {
        Lane *lane =
            arena_alloc(&gzip->arena, (int64_t)sizeof *lane + KEPT_LINES * gzip->line_bytes, 1, error);
        gzip->lanes[gzip->lane_count == 1 ? 0 : bands[i]] = lane;
        ok = lane != NULL;
    }
    if (ok)
        return &gzip->bytes;
    close_gzip(&gzip->bytes);
    return NULL;
}
