#include "io/common/file.h"
#include "io/common/watch.h"
#include "io/hcs/format.h"
#include "io/hcs/sums_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

// Nothing is allocated for a field unless the file is long enough to hold it.
typedef struct {
    const char *path;
    FILE *stream;
    int64_t left; // bytes before the checksum
    Arena *arena; // for what is needed only until it has been joined
    Error *error;
} SumsReader;

static bool damaged(const SumsReader *reader, const char *what)
{
    return FAIL(reader->error, STATUS_FILE, "%s: the file is damaged (%s); make it again", reader->path,
                what);
}

static bool take(SumsReader *reader, void *bytes, int64_t size)
{
    reader->left -= size;
    if (reader->left >= 0 && fread(bytes, 1, (size_t)size, reader->stream) == (size_t)size)
        return true;
    return ferror(reader->stream) ? FAIL(reader->error, STATUS_FILE, "%s: %s", reader->path, strerror(errno))
                                  : damaged(reader, "it is truncated");
}

// The items are followed by a zero, so that a text ends properly.
static void *take_array(SumsReader *reader, int64_t count, size_t size)
{
    if (count < 0 || count > reader->left / (int64_t)size) {
        damaged(reader, "it is truncated");
        return NULL;
    }
    void *items = arena_alloc(reader->arena, count + 1, size, reader->error);
    return items && take(reader, items, count * (int64_t)size) ? items : NULL;
}

static bool within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

static bool rising(const int64_t *values, int64_t count, int64_t low, int64_t high)
{
    for (int64_t i = 0; i < count; i++)
        if (!within(values[i], i ? values[i - 1] + 1 : low, high))
            return false;
    return true;
}

static bool verify_checksum(SumsReader *reader)
{
    const int64_t size = reader->left;
    unsigned char piece[1 << 16];
    uint32_t checksum = 0, stored = 0;
    rewind(reader->stream);
    while (reader->left) {
        const int64_t length = min64(reader->left, sizeof piece);
        if (!take(reader, piece, length))
            return false;
        checksum = (uint32_t)crc32_z(checksum, piece, (size_t)length);
    }
    const bool whole = fread(&stored, sizeof stored, 1, reader->stream) == 1 && stored == checksum;
    reader->left = size;
    rewind(reader->stream);
    return whole || damaged(reader, "its checksum is wrong: it was cut short or changed");
}

static bool check_format(SumsReader *reader)
{
    FileHead head = {0};
    if (fread(&head, 1, sizeof head, reader->stream) < sizeof head.magic ||
        memcmp(head.magic, SUMS_MAGIC, sizeof head.magic) != 0)
        return FAIL(reader->error, STATUS_FILE, "%s: not an .hcs file of saved sums, or a damaged one",
                    reader->path);
    if (!verify_checksum(reader))
        return false;
    if (!within(head.version, 1, NEWEST_SUMS_VERSION))
        return FAIL(reader->error, STATUS_FILE,
                    "%s: is of format version %" PRId64 ", and this hsicov reads 1 to %d; upgrade it",
                    reader->path, head.version, NEWEST_SUMS_VERSION);
    return true;
}

static bool sane_head(const FileHead *head)
{
    bool sane = within(head->cube_bands, 1, MAX_BANDS) && within(head->bands, 1, head->cube_bands);
    sane &= within(head->arithmetic, 0, ARITHMETIC_SINGLE) && within(head->noise, 0, NOISE_LOWER);
    sane &= within(head->grouping, 0, GROUPING_COLUMNS) &&
            within(head->groups, 1, head->grouping ? MAX_GROUPS : 1);
    sane &=
        head->grouping == GROUPING_COLUMNS ? within(head->column_width, 1, MAX_SIDE) : !head->column_width;
    sane &= !(head->flags & FLAG_RESCALED) || head->arithmetic != ARITHMETIC_EXACT;
    return sane && within(head->flags, 0, 2 * (head->version == 1 ? FLAG_WAVELENGTHS : FLAG_TURNED) - 1);
}

static bool read_names(SumsReader *reader, SumsHeader *header)
{
    int64_t count, size;
    if (!take(reader, &count, sizeof count))
        return false;
    if (header->grouping != GROUPING_CLASSES || !within(count, 1, min64(MAX_GROUPS, reader->left / 8)))
        return damaged(reader, "its names are out of range");
    const char **items = arena_alloc(reader->arena, count, sizeof *items, reader->error);
    for (int64_t i = 0; !reader->error->status && i < count; i++)
        items[i] = take(reader, &size, sizeof size) ? take_array(reader, size, 1) : NULL;
    header->names = (ClassNames){items, count};
    return !reader->error->status;
}

static bool read_header(SumsReader *reader, SumsFile *file, SumsHeader *header)
{
    FileHead head;
    if (!take(reader, &head, sizeof head))
        return false;
    file->version = head.version;
    HeadExtension extension = {.storage =
                                   head.arithmetic == ARITHMETIC_EXACT ? STORAGE_INTEGER : STORAGE_UNKNOWN};
    if (head.version >= 2 && !take(reader, &extension, sizeof extension))
        return false;
    if (!sane_head(&head) || !within(extension.storage, 0, STORAGE_FLOAT32) ||
        !(extension.trim >= 0 && extension.trim < 1))
        return damaged(reader, "a setting is out of range");
    *header = (SumsHeader){.origin = arena_format(reader->arena, reader->error, "%s", reader->path),
                           .cube_bands = head.cube_bands,
                           .bands = head.bands,
                           .scale_factor = head.scale_factor,
                           .scaled = head.flags & FLAG_SCALED,
                           .unscaled = head.flags & FLAG_UNSCALED,
                           .rescaled = head.flags & FLAG_RESCALED,
                           .turned = head.flags & FLAG_TURNED,
                           .trim = extension.trim,
                           .arithmetic = (Arithmetic)head.arithmetic,
                           .storage = (ValueStorage)extension.storage,
                           .noise = (Noise)head.noise,
                           .grouping = (Grouping)head.grouping,
                           .column_width = head.column_width,
                           .groups = head.groups};
    header->source_bands = take_array(reader, head.bands, sizeof(int64_t));
    if (head.flags & FLAG_WAVELENGTHS)
        header->wavelengths = take_array(reader, head.bands, sizeof(double));
    header->gains = take_array(reader, head.bands, sizeof(double));
    header->offsets = take_array(reader, head.bands, sizeof(double));
    header->ids = take_array(reader, head.groups, sizeof(int64_t));
    const int64_t largest = head.column_width ? MAX_SIDE : INT64_C(1) << 53;
    if (reader->error->status)
        return false;
    if (!rising(header->source_bands, head.bands, 0, head.cube_bands - 1) ||
        !rising(header->ids, head.groups, head.column_width ? 1 : -largest, largest))
        return damaged(reader, "its bands or groups are out of order");
    return !(head.flags & FLAG_NAMES) || read_names(reader, header);
}

static bool sane_window(Window window)
{
    return within(window.line, 0, MAX_SIDE) && within(window.lines, 0, MAX_SIDE) &&
           within(window.sample, 0, MAX_SIDE) && within(window.samples, 0, MAX_SIDE);
}

static bool read_coverage(SumsReader *reader, SumsFile *file, Sums *sums)
{
    const int64_t bands = file->bands;
    CoverageHead head;
    if (!take(reader, &head, sizeof head))
        return false;
    int64_t *invalid = take_array(reader, bands, sizeof *invalid);
    uint8_t *marks = take_array(reader, bands, 1);
    bool *live = arena_alloc(reader->arena, bands, sizeof *live, reader->error);
    const char *path = take_array(reader, head.path_bytes, 1);
    if (!invalid || !marks || !live || !path)
        return false;
    bool sane = sane_window(head.wanted) && sane_window(head.covered) &&
                within(head.chosen, 0, MAX_PIXELS - file->chosen_pixels) && within(head.seen, 0, MAX_PIXELS);
    const int known = file->version == 1 ? BAND_LIVE : BAND_LIVE | BAND_BAD | BAND_SPOILT;
    for (int64_t band = 0; band < bands; band++) {
        sane = sane && marks[band] <= known && within(invalid[band], 0, head.seen);
        live[band] = marks[band] & BAND_LIVE;
        marks[band] &= BAND_BAD | BAND_SPOILT;
    }
    if (!sane)
        return damaged(reader, "a count of pixels is out of range");
    file->chosen_pixels += head.chosen;
    const PixelCounts counts = {.bands = bands,
                                .chosen = head.chosen,
                                .seen = head.seen,
                                .invalid = invalid,
                                .live = live,
                                .marks = marks};
    const Coverage part = {path,        head.identity, head.selection,  head.stamp,
                           head.wanted, head.covered,  .counts = counts};
    file->live_bands = max64(file->live_bands, counts_live_bands(&counts));
    if (!join_check_pixels(sums, head.chosen, reader->path, reader->error))
        return false;
    return sums_add_coverage(sums, &part, 1, reader->error);
}

static const Scaling *keep_scaling(const SumsHeader *header, const SumsFile *neighbour, Arena *arena,
                                   Error *error)
{
    const size_t size = (size_t)header->bands * sizeof(double);
    const Scaling *shared = neighbour ? neighbour->scaling : NULL;
    Scaling own = header_scaling(header);
    if (shared && shared->factor == own.factor && memcmp(shared->gains, own.gains, size) == 0 &&
        (!own.offsets || memcmp(shared->offsets, own.offsets, size) == 0))
        return shared;
    own.gains = arena_copy(arena, own.gains, 1, size, error);
    if (own.offsets)
        own.offsets = arena_copy(arena, own.offsets, 1, size, error);
    return error->status ? NULL : arena_copy(arena, &own, 1, sizeof own, error);
}

static bool join_file_header(SumsReader *reader, SumsFile *file, const SumsFile *neighbour, Sums *sums)
{
    SumsHeader header;
    if (!read_header(reader, file, &header) || !join_header(sums, &header, reader->error))
        return false;
    file->scaling = keep_scaling(&header, neighbour, &sums->arena, reader->error);
    file->groups = header.groups;
    file->bands = header.bands;
    file->exact = header.arithmetic == ARITHMETIC_EXACT;
    const size_t size = (size_t)header.groups * sizeof *header.ids;
    if (neighbour && neighbour->groups == header.groups && memcmp(neighbour->ids, header.ids, size) == 0)
        file->ids = neighbour->ids;
    else
        file->ids = arena_copy(&sums->arena, header.ids, 1, size, reader->error);
    return file->ids && file->scaling;
}

static bool read_outline(SumsReader *reader, SumsFile *file, const SumsFile *neighbour, Sums *sums)
{
    if (!check_format(reader) || !join_file_header(reader, file, neighbour, sums))
        return false;
    file->moments_at = ftello(reader->stream);
    const int64_t skipped = file->groups * moments_bytes(file->bands);
    reader->left -= skipped;
    int64_t parts = 0;
    if (reader->left < 0 || fseeko(reader->stream, skipped, SEEK_CUR) != 0)
        return damaged(reader, "it is truncated");
    int64_t trimmed = 0;
    if ((file->version >= 2 && !take(reader, &trimmed, sizeof trimmed)) ||
        !take(reader, &parts, sizeof parts))
        return false;
    for (int64_t i = 0; i < parts; i++) {
        arena_free(reader->arena);
        if (!read_coverage(reader, file, sums))
            return false;
    }
    if (!within(trimmed, 0, file->chosen_pixels))
        return damaged(reader, "a count of pixels is out of range");
    sums->trimmed += trimmed;
    return (parts > 0 && reader->left == 0) || damaged(reader, "its length is wrong");
}

// Closes the stream, which is NULL if it could not be opened.
static bool open_outline(FILE *stream, int64_t size, SumsFile *file, const SumsFile *neighbour, Sums *sums,
                         Error *error)
{
    if (!stream)
        return FAIL(error, STATUS_FILE, "%s: %s", file->path, strerror(errno));
    Arena arena = {0};
    SumsReader reader = {file->path, stream, size - (int64_t)sizeof(uint32_t), &arena, error};
    const bool ok = read_outline(&reader, file, neighbour, sums);
    arena_free(&arena);
    fclose(stream);
    return ok;
}

bool sums_open(const char *path, SumsFile *file, const SumsFile *neighbour, Sums *sums, Error *error)
{
    *file = (SumsFile){.path = path, .stamp = file_stamp(path)};
    struct stat status;
    const bool found = stat(path, &status) == 0;
    if (found && !S_ISREG(status.st_mode))
        return FAIL(error, STATUS_FILE, "%s: not a regular file", path);
    return open_outline(found ? fopen(path, "rbe") : NULL, found ? status.st_size : 0, file, neighbour, sums,
                        error);
}

bool sums_check_unchanged(const SumsFile *file, Error *error)
{
    return file_stamp(file->path) == file->stamp || file_changed(file->path, error);
}

// Exact sums come from values of at most 17 bits. Larger ones are damage, and would overflow later.
static bool sane_moments(const Moments *moments, int64_t chosen_pixels)
{
    const int64_t bands = moments->bands, first_sum = cell_index(bands, 0), last = cell_index(bands, bands);
    const Wide count = moments->cells[last].exact;
    if (count < 0 || count > chosen_pixels)
        return false;
    if (!moments->exact && count)
        return true;
    for (int64_t i = 0; i < last; i++) {
        const Wide most = count << (i < first_sum ? 32 : 16);
        if (moments->cells[i].exact > most || moments->cells[i].exact < -most)
            return false;
    }
    return true;
}

static bool read_unchanged(const SumsFile *file, int64_t offset, int64_t size, void *buffer, Error *error)
{
    // The check before keeps a pipe that has taken the file's place from being opened.
    if (!sums_check_unchanged(file, error))
        return false;
    return file_read_once(file->path, offset, size, buffer, error) && sums_check_unchanged(file, error);
}

static bool read_moments(const void *user, int64_t group, Moments *moments, Error *error)
{
    const SumsFile *file = user;
    const int64_t size = moments_bytes(file->bands), offset = file->moments_at + group * size;
    moments->exact = file->exact;
    moments->live_bands = file->live_bands;
    if (file->bytes)
        memcpy(moments->cells, file->bytes + offset, (size_t)size);
    else if (!read_unchanged(file, offset, size, moments->cells, error))
        return false;
    return sane_moments(moments, file->chosen_pixels) ||
           damaged(&(SumsReader){.path = file->path, .error = error}, "its sums are out of range");
}

Addend sums_addend(const SumsFile *file)
{
    return (Addend){
        file->ids, file->groups, file->exact, .read = read_moments, .user = file, .scaling = file->scaling};
}

bool sums_load(const char *path, Sums *sums, Error *error)
{
    SumsFile file;
    *sums = (Sums){0};
    if (!sums_open(path, &file, NULL, sums, error) || !sums_hold(sums, file.groups, error))
        return false;
    return join_moments(sums, sums_addend(&file), error);
}

bool sums_from_bytes(const void *bytes, int64_t size, Sums *sums, Error *error)
{
    SumsFile file = {.path = "sums in memory", .bytes = bytes};
    *sums = (Sums){0};
    FILE *stream = fmemopen((void *)bytes, (size_t)size, "rb");
    if (!open_outline(stream, size, &file, NULL, sums, error) || !sums_hold(sums, file.groups, error))
        return false;
    return join_moments(sums, sums_addend(&file), error);
}
