#include "io/gdal/tiff/chunks.h"

#include "io/common/shuffle.h"
#include "io/gdal/filters.h"

#include <inttypes.h>
#include <zlib.h>

// A larger TIFF strip goes line by line through zlib, which is slower than libdeflate but needs little
// memory.
#define LARGEST_WHOLE_STRIP (32 * MIB)
#define LARGEST_LONE_STRIP (2 * MIB) // where there is nothing else for other threads to decode

enum { PREDICTOR_NONE = 1, PREDICTOR_INTEGER = 2, PREDICTOR_FLOAT = 3 };
enum { GDAL_SPLITS_ABOVE = 2000, STREAM_BYTES = 32 * 1024 }; // lines; bytes

typedef struct {
    ChunkReader chunks;
    const TiffStorage *storage;
    GDALDatasetH dataset; // knows where the chunks lie

    z_stream stream;
    int64_t next, end;       // in the file, of the stream's input
    int64_t next_line, band; // the line and the band that the stream will deliver next
    unsigned char input[STREAM_BYTES];
} TiffReader;

static GDALDatasetH open_unsplit(const char *path)
{
    CPLSetThreadLocalConfigOption("GDAL_ENABLE_TIFF_SPLIT", "NO");
    GDALDatasetH dataset = dataset_open(path, DRIVERS_TIFF, (const char *[]){CPLGetFilename(path), NULL});
    CPLSetThreadLocalConfigOption("GDAL_ENABLE_TIFF_SPLIT", NULL);
    return dataset;
}

int64_t tiff_stored_lines(GDALDatasetH dataset, const char *path)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    int samples = 1, lines = 1;
    GDALGetBlockSize(band, &samples, &lines);
    if (lines > 1 || GDALGetRasterDataType(band) != GDT_Byte ||
        GDALGetRasterYSize(dataset) <= GDAL_SPLITS_ABOVE)
        return lines;
    GDALDatasetH unsplit = open_unsplit(path);
    if (unsplit) {
        GDALGetBlockSize(GDALGetRasterBand(unsplit, 1), &samples, &lines);
        GDALClose(unsplit);
    }
    return lines;
}

int64_t tiff_chunk_item(GDALDatasetH dataset, const char *name, int64_t band, int64_t column, int64_t row)
{
    char key[64];
    snprintf(key, sizeof key, "BLOCK_%s_%" PRId64 "_%" PRId64, name, column, row);
    const char *text = GDALGetMetadataItem(GDALGetRasterBand(dataset, (int)band + 1), key, "TIFF");
    return text ? max64(min64(CPLAtoGIntBig(text), INT64_C(1) << 60), 0) : 0;
}

// GDAL does not tell the FillOrder, which reverses the bits of every byte, but zlib's header shows it.
static bool read_orders(GDALDatasetH dataset, const char *path, TiffStorage *storage)
{
    const int64_t offset = tiff_chunk_item(dataset, "OFFSET", 0, 0, 0);
    char mark = 0, method = Z_DEFLATED;
    Error ignored = {0}; // The run reports a failure when it reads the pixels.
    file_read_once(path, 0, 1, &mark, &ignored);
    if (offset)
        file_read_once(path, offset, 1, &method, &ignored);
    storage->big_endian = mark == 'M';
    return mark && (method & 0x0F) == Z_DEFLATED;
}

static bool is_plain(GDALDatasetH dataset, int predictor)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    const GDALDataType type = GDALGetRasterDataType(band);
    if (GDAL_VERSION_NUM < GDAL_COMPUTE_VERSION(3, 6, 0)) // An older GDAL may not tell the predictor.
        return false;
    if (*structure_item(band, "NBITS") || *structure_item(dataset, "SOURCE_COLOR_SPACE"))
        return false;
    if (!GDALDataTypeIsFloating(type))
        return predictor == PREDICTOR_NONE || predictor == PREDICTOR_INTEGER;
    return GDALGetDataTypeSizeBytes(type) >= 4 && predictor >= PREDICTOR_NONE && predictor <= PREDICTOR_FLOAT;
}

bool tiff_describe(GDALDatasetH dataset, const char *path, TiffStorage *storage)
{
    if (!EQUAL(structure_item(dataset, "COMPRESSION"), "DEFLATE") || !read_orders(dataset, path, storage))
        return false;
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    const GDALDataType type = GDALGetRasterDataType(band);
    int samples = 1, lines = 1;
    GDALGetBlockSize(band, &samples, &lines);
    const bool by_band = EQUAL(structure_item(dataset, "INTERLEAVE"), "BAND");
    const ChunkShape stored = {tiff_stored_lines(dataset, path), samples,
                               by_band ? 1 : GDALGetRasterCount(dataset)};
    const double bytes =
        (double)(stored.lines * stored.samples) * (double)stored.bands * GDALGetDataTypeSizeBytes(type);
    const bool strips = samples == GDALGetRasterXSize(dataset);
    const bool lone =
        stored.lines >= GDALGetRasterYSize(dataset) && stored.bands == GDALGetRasterCount(dataset);
    const bool split = stored.lines != lines;
    storage->streamed =
        strips && (split || bytes > (double)(lone ? LARGEST_LONE_STRIP : LARGEST_WHOLE_STRIP));
    storage->stored = stored;
    storage->shape = (ChunkShape){storage->streamed ? 1 : stored.lines, stored.samples, stored.bands};
    const char *predictor = structure_item(dataset, "PREDICTOR");
    storage->predictor = *predictor ? (int)CPLAtoGIntBig(predictor) : PREDICTOR_NONE;
    storage->plain = is_plain(dataset, storage->predictor);
    return (storage->streamed ? bytes / (double)stored.lines : bytes) < LARGEST_DECODED_CHUNK;
}

int64_t tiff_index_bytes(const TiffStorage *storage, const Cube *cube)
{
    const ChunkShape chunk = storage->stored;
    const int64_t places = divide_up(cube->lines, chunk.lines) * divide_up(cube->samples, chunk.samples);
    return 16 * places * (cube->bands / chunk.bands) + cube->bands * BAND_BYTES + 256 * KIB;
}

// Finds the stored chunk that holds `place`, and puts the stream at its start.
static bool locate(TiffReader *self, int64_t band, Window place, Error *error)
{
    const Cube *cube = self->chunks.cube;
    const ChunkShape stored = self->storage->stored;
    const int64_t row = place.line / stored.lines, column = place.sample / stored.samples;
    Trap trap;
    trap_begin(&trap);
    if (!self->dataset)
        self->dataset = open_unsplit(cube->path);
    const bool opened = self->dataset && dataset_has_shape(self->dataset, cube);
    if (opened) {
        self->next = tiff_chunk_item(self->dataset, "OFFSET", band, column, row);
        self->end = self->next + tiff_chunk_item(self->dataset, "SIZE", band, column, row);
    }
    self->band = band;
    self->next_line = row * stored.lines;
    self->stream.avail_in = 0;
    inflateReset(&self->stream);
    return trap_conclude(&trap, opened, cube->path, DAMAGED_OR_CHANGED, error);
}

// GDAL knows what a chunk that the file leaves out stands for.
static bool fill_absent(TiffReader *self, int64_t first_band, const Brick *chunk, Error *error)
{
    const Cube *cube = self->chunks.cube;
    const int64_t size = type_bytes(cube->type),
                  bytes = chunk->window.lines * chunk->window.samples * chunk->bands * size;
    Trap trap;
    trap_begin(&trap);
    GDALRasterBandH band = GDALGetRasterBand(self->dataset, (int)first_band + 1);
    const CPLErr result = GDALRasterIO(band, GF_Read, (int)chunk->window.sample, (int)chunk->window.line, 1,
                                       1, chunk->values, 1, 1, GDALGetRasterDataType(band), 0, 0);
    GDALFlushCache(self->dataset);
    trap_end(&trap);
    for (int64_t done = size; done < bytes; done *= 2)
        memcpy(chunk->values + done, chunk->values, (size_t)min64(done, bytes - done));
    return result == CE_None || trap_report(&trap, cube->path, DAMAGED_OR_CHANGED, error);
}

static bool read_stored(const TiffReader *self, int64_t size, void *bytes, Error *error)
{
    return self->chunks.file->read(self->chunks.file, self->next, size, bytes, error);
}

// Inflates until `size` bytes are out, or the stream stops. Returns zlib's code.
static int inflate_some(TiffReader *self, char *out, int64_t size, Error *error)
{
    z_stream *stream = &self->stream;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)size;
    int code = Z_OK;
    while (code == Z_OK && stream->avail_out) {
        if (!stream->avail_in) {
            const int64_t more = min64(STREAM_BYTES, self->end - self->next);
            if (!read_stored(self, more, self->input, error))
                return Z_ERRNO;
            self->next += more;
            stream->next_in = self->input;
            stream->avail_in = (uInt)more;
        }
        code = inflate(stream, Z_NO_FLUSH);
    }
    return code;
}

// Gets `size` bytes into the first buffer and, if they are the last that are wanted, goes on to the checksum.
static bool inflate_next(TiffReader *self, int64_t size, bool last, Error *error)
{
    int code = inflate_some(self, self->chunks.buffers[0], size, error);
    if (self->stream.avail_out)
        return false;
    while (last && code == Z_OK)
        code = inflate_some(self, self->chunks.buffers[1], self->chunks.capacity, error);
    return code == Z_OK || code == Z_STREAM_END;
}

// Gets at least `needed` bytes into the first buffer. Some writers store more lines than the image has.
static bool inflate_whole(TiffReader *self, int64_t needed, Error *error)
{
    ChunkReader *chunks = &self->chunks;
    const int64_t size = self->end - self->next;
    if (size > chunks->capacity)
        return inflate_next(self, needed, true, error);
    if (!read_stored(self, size, chunks->buffers[1], error))
        return false;
    size_t made = 0;
    const enum libdeflate_result result =
        libdeflate_zlib_decompress(chunks->inflater, chunks->buffers[1], (size_t)size, chunks->buffers[0],
                                   (size_t)chunks->capacity, &made);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return inflate_next(self, needed, true, error);
    return result == LIBDEFLATE_SUCCESS && (int64_t)made >= needed;
}

static bool inflate_line(TiffReader *self, int64_t line, int64_t line_bytes, Error *error)
{
    while (self->next_line <= line) {
        self->next_line++;
        const bool last =
            self->next_line % self->storage->stored.lines == 0 || self->next_line == self->chunks.cube->lines;
        if (!inflate_next(self, line_bytes, last, error))
            return false;
    }
    return true;
}

static void undo_predictor(const TiffReader *self, Brick *chunk)
{
    const int predictor = self->storage->predictor;
    const int64_t size = type_bytes(self->chunks.cube->type), count = chunk->window.samples * chunk->bands;
    for (int64_t line = 0; line < chunk->window.lines; line++) {
        char *row = chunk->values + line * count * size;
        if (predictor == PREDICTOR_FLOAT)
            undo_float_differences(self->chunks.buffers[1] + line * count * size, row, count, chunk->bands,
                                   size);
        else
            to_machine_order(row, row + count * size, size, self->storage->big_endian);
        if (predictor == PREDICTOR_INTEGER)
            undo_differences(row, count, chunk->bands, size);
    }
    if (predictor == PREDICTOR_FLOAT)
        chunk->values = self->chunks.buffers[1];
}

static bool decode(ChunkReader *chunks, int64_t first_band, Brick *chunk, Error *error)
{
    TiffReader *self = (TiffReader *)chunks;
    const Cube *cube = chunks->cube;
    const int64_t line = chunk->window.line, stored_lines = self->storage->stored.lines;
    const bool streamed = self->storage->streamed;
    const bool follows =
        streamed && first_band == self->band && line == self->next_line && line % stored_lines;
    if (!follows && !locate(self, first_band, chunk->window, error))
        return false;
    chunk->values = chunks->buffers[0];
    chunk->window.lines = min64(chunk->window.lines, cube->lines - line);
    if (!follows && self->next == self->end)
        return fill_absent(self, first_band, chunk, error);
    const int64_t bytes = chunk->window.lines * chunk->window.samples * chunk->bands * type_bytes(cube->type);
    if (!(streamed ? inflate_line(self, line, bytes, error) : inflate_whole(self, bytes, error))) {
        self->band = -1;
        return chunk_is_damaged(cube, chunk, first_band, "cannot be decompressed", error);
    }
    undo_predictor(self, chunk);
    return true;
}

static void release(ChunkReader *chunks)
{
    TiffReader *self = (TiffReader *)chunks;
    dataset_close(self->dataset, false);
    inflateEnd(&self->stream);
}

Reader *tiff_open_reader(const TiffStorage *storage, const Cube *cube, const int64_t *bands,
                         int64_t band_count, Error *error)
{
    TiffReader *self = chunks_open(sizeof *self, cube, storage->shape, bands, band_count, error);
    if (!self)
        return NULL;
    self->chunks.decode = decode;
    self->chunks.release = release;
    self->storage = storage;
    self->band = -1;
    if (inflateInit(&self->stream) == Z_OK)
        return &self->chunks.reader;
    reading_lacks_memory(cube->path, error);
    self->chunks.reader.close(&self->chunks.reader);
    return NULL;
}

static bool verify_chunk(TiffReader *self, int64_t band, Window place, Error *error)
{
    if (!locate(self, band, place, error))
        return false;
    return self->next == self->end || inflate_whole(self, 0, error) ||
           chunk_is_damaged(self->chunks.cube, &(Brick){.window = place}, band, "cannot be decompressed",
                            error);
}

bool tiff_verify(const TiffStorage *storage, const Cube *cube, Window window, Error *error)
{
    Reader *reader = tiff_open_reader(storage, cube, NULL, 0, error);
    if (!reader)
        return false;
    const ChunkShape chunk = storage->stored;
    const int64_t top = window.line - window.line % chunk.lines,
                  left = window.sample - window.sample % chunk.samples;
    bool ok = true;
    for (int64_t line = top; ok && line < window.line + window.lines; line += chunk.lines)
        for (int64_t sample = left; ok && sample < window.sample + window.samples; sample += chunk.samples)
            for (int64_t band = 0; ok && band < cube->bands; band += chunk.bands)
                ok = verify_chunk((TiffReader *)reader, band,
                                  (Window){line, chunk.lines, sample, chunk.samples}, error);
    reader->close(reader);
    return ok;
}
