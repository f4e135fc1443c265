// Reads an ENVI cube's pixels through GDAL's ENVI driver and RasterIO, for --reader gdal.
// GDAL misreads untidy headers and large offsets. So it is given a tidy header with only the layout, and a
// view of the data file that starts at the first pixel: two files of /vsisparse/, which lie side by side.
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"
#include "io/gdal/forks.h"
#include "io/gdal/remote/route.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

enum { PIECE_BYTES = 1 << 20 };
enum { DATA_VIEW, HEADER_VIEW, HEADER_TEXT, PART_COUNT };

typedef struct {
    Reader reader;
    Arena arena;
    const Cube *cube;
    const RawLayout *layout;
    const char *parts[PART_COUNT]; // in /vsimem/
    GDALDatasetH dataset;
    int band_count;
    int bands[]; // from 1
} EnviReader;

// /vsisparse/ counts each thread's opens and reads in a table that has no lock. This is taken outside a trap,
// which holds a lock of its own.
static pthread_mutex_t sparse_files = PTHREAD_MUTEX_INITIALIZER;

static void lock_sparse_files(void)
{
    forks_hold();
    pthread_mutex_lock(&sparse_files);
}

static void unlock_sparse_files(void)
{
    pthread_mutex_unlock(&sparse_files);
    forks_allow();
}

static int64_t cached_line_bytes(const Cube *cube)
{
    return cube->bands * (cube->samples * type_bytes(cube->type) + BLOCK_OVERHEAD);
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    EnviReader *self = (EnviReader *)reader;
    const Strides strides = dense_strides(self->cube->interleave, window, self->band_count);
    const int64_t size = type_bytes(self->cube->type);
    const int64_t step = max64(1, PIECE_BYTES / cached_line_bytes(self->cube));
    Trap trap;
    lock_sparse_files();
    trap_begin(&trap);
    const GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(self->dataset, 1));
    CPLErr result = CE_None;
    for (int64_t done = 0; result == CE_None && done < window.lines; done += step) {
        const int lines = (int)min64(step, window.lines - done), samples = (int)window.samples;
        result = GDALDatasetRasterIOEx(self->dataset, GF_Read, (int)window.sample, (int)(window.line + done),
                                       samples, lines, (char *)values + done * strides.line * size, samples,
                                       lines, type, self->band_count, self->bands, strides.sample * size,
                                       strides.line * size, strides.band * size, NULL);
        GDALFlushCache(self->dataset);
    }
    trap_end(&trap);
    unlock_sparse_files();
    if (result != CE_None || trap.failed)
        return trap_report(&trap, self->cube->files[0], DAMAGED_OR_CHANGED, error);
    // GDAL reads a file that has shrunk as zeros.
    FileFacts facts;
    if (!file_require(self->cube->files[0], &facts, error))
        return false;
    return self->layout->compressed || facts.size >= self->layout->end ||
           file_ended_early(self->cube->files[0], facts.size, error);
}

static void close_reader(Reader *reader)
{
    EnviReader *self = (EnviReader *)reader;
    Trap trap;
    trap_begin(&trap);
    GDALClose(self->dataset);
    for (int i = 0; i < PART_COUNT; i++)
        if (self->parts[i])
            VSIUnlink(self->parts[i]);
    trap_end(&trap);
    arena_free(&self->arena);
    free(self);
}

static char *spell_view(const char *path, int64_t offset, int64_t size, Arena *arena, Error *error)
{
    char *escaped = CPLEscapeString(path, -1, CPLES_XML);
    char *text = arena_format(arena, error,
                              "<VSISparseFile><Length>%" PRId64 "</Length><SubfileRegion>"
                              "<Filename relative=\"0\">%s</Filename><DestinationOffset>0</DestinationOffset>"
                              "<SourceOffset>%" PRId64 "</SourceOffset><RegionLength>%" PRId64
                              "</RegionLength></SubfileRegion></VSISparseFile>",
                              size, escaped, offset, size);
    CPLFree(escaped);
    return text;
}

static char *spell_header(const Cube *cube, const RawLayout *layout, Arena *arena, Error *error)
{
    // Values are copied and never converted, so any type of their size will do. GDAL 3.6 lacks int64 here.
    static const int type_of_size[] = {[1] = 1, [2] = 12, [4] = 13, [8] = 5};
    return arena_format(arena, error,
                        "ENVI\nsamples = %" PRId64 "\nlines = %" PRId64 "\nbands = %" PRId64
                        "\ndata type = %d\ninterleave = %s\nbyte order = %d\n",
                        cube->samples, cube->lines, cube->bands, type_of_size[type_bytes(cube->type)],
                        interleave_name(cube->interleave), layout->big_endian);
}

// GDAL would read a short archive as zeros, and need not reach its checksum.
static bool check_archive(const EnviReader *self, const char *data, Error *error)
{
    char discarded[32 * 1024];
    int64_t size = 0;
    Trap trap;
    trap_begin(&trap);
    VSILFILE *file = VSIFOpenL(data, "rb");
    for (size_t got = 1; file && got; size += (int64_t)got)
        got = VSIFReadL(discarded, 1, sizeof discarded, file);
    if (file)
        VSIFCloseL(file);
    return trap_conclude(&trap, size >= self->layout->end, self->cube->files[0],
                         "the gzip data is damaged or too short", error);
}

static bool open_dataset(EnviReader *self, Error *error)
{
    const RawLayout *layout = self->layout;
    static const char *const endings[PART_COUNT] = {"img", "hdr", "txt"};
    static atomic_ulong serial;
    const unsigned long number = serial++;
    Arena *arena = &self->arena;
    const char *data = arena_format(arena, error, "%s%s", layout->compressed ? "/vsigzip/" : "",
                                    routed(self->cube->files[0]));
    if (!data || (layout->compressed && !check_archive(self, data, error)))
        return false;
    for (int i = 0; i < PART_COUNT; i++)
        self->parts[i] = arena_format(arena, error, "/vsimem/hsicov-pixels-%lu.%s", number, endings[i]);
    char *texts[PART_COUNT] = {[HEADER_TEXT] = spell_header(self->cube, layout, arena, error)};
    if (error->status)
        return false;
    texts[DATA_VIEW] = spell_view(data, layout->offset, layout->end - layout->offset, arena, error);
    texts[HEADER_VIEW] =
        spell_view(self->parts[HEADER_TEXT], 0, (int64_t)strlen(texts[HEADER_TEXT]), arena, error);
    const char *view = arena_format(arena, error, "/vsisparse/%s", self->parts[DATA_VIEW]);
    if (error->status)
        return false;
    Trap trap;
    lock_sparse_files();
    trap_begin(&trap);
    CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", "NO");
    for (int i = 0; i < PART_COUNT; i++)
        VSIFCloseL(VSIFileFromMemBuffer(self->parts[i], (GByte *)texts[i], strlen(texts[i]), FALSE));
    const char *const siblings[] = {CPLGetFilename(view), CPLGetFilename(self->parts[HEADER_VIEW]), NULL};
    self->dataset = dataset_open(view, DRIVERS_ENVI, siblings);
    trap_end(&trap);
    unlock_sparse_files();
    return self->dataset ||
           trap_report(&trap, self->cube->path, "cannot be opened with ⟦--reader gdal⟧", error);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const RawLayout *layout = ((const FileSource *)source)->raw;
    const Cube *cube = &source->cube;
    EnviReader *self = reader_alloc(sizeof *self + (size_t)band_count * sizeof(int), cube->path, error);
    if (!self)
        return NULL;
    *self = (EnviReader){
        {read_window, close_reader, NULL}, .cube = cube, .layout = layout, .band_count = (int)band_count};
    for (int64_t i = 0; i < band_count; i++)
        self->bands[i] = (int)bands[i] + 1;
    if (open_dataset(self, error))
        return &self->reader;
    close_reader(&self->reader);
    return NULL;
}

void take_over_envi(FileSource *opened)
{
    Cube *cube = &opened->source.cube;
    opened->source.open_reader = open_reader;
    // These are the piece in GDAL's cache, and the driver's buffer for a line.
    cube->reader_bytes += PIECE_BYTES + 2 * cached_line_bytes(cube) + cube->bands * BAND_BYTES;
}
