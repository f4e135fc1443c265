#include "io/gdal/array/netcdf_classic.h"

#include "base/arena.h"
#include "base/numbers.h"
#include "io/common/file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_DIMENSIONS = 1 << 16, MAX_NAME_BYTES = 256 };
enum { MAGIC = 'C' << 16 | 'D' << 8 | 'F', MAGIC_BYTES = 3 };

// Sizes are long doubles: exact to 64 bits, and a damaged header cannot make them wrap.
typedef struct {
    Bytes *file;
    int64_t size;
    long double at;
    int count_bytes, offset_bytes;
    bool failed;
    Error *error;
    const char *wanted;                     // a variable's name, or NULL
    long double wanted_start, wanted_bytes; // of its first record, if it has records
} NetcdfParser;

// Reads a big-endian number, and returns 0 once the parser has failed.
static long double take(NetcdfParser *parser, int bytes)
{
    unsigned char digits[8];
    parser->failed = parser->failed || parser->at + bytes > parser->size ||
                     !parser->file->read(parser->file, (int64_t)parser->at, bytes, digits, parser->error);
    parser->at += bytes;
    uint64_t value = 0;
    for (int i = 0; i < bytes && !parser->failed; i++)
        value = value << 8 | digits[i];
    return value;
}

static long double padded(long double bytes)
{
    return ceill(bytes / 4) * 4;
}

static void skip_items(NetcdfParser *parser, int item_bytes)
{
    const long double count = take(parser, parser->count_bytes);
    parser->at += padded(count * item_bytes);
}

// Reads a name, and tells whether it is the wanted one.
static bool take_name(NetcdfParser *parser)
{
    char name[MAX_NAME_BYTES];
    const long double length = take(parser, parser->count_bytes), start = parser->at;
    parser->at += padded(length);
    if (!parser->wanted || length != strlen(parser->wanted) || length > sizeof name ||
        parser->at > parser->size)
        return false;
    parser->failed |= !parser->file->read(parser->file, (int64_t)start, (int64_t)length, name, parser->error);
    return !parser->failed && memcmp(name, parser->wanted, (size_t)length) == 0;
}

static int take_type_bytes(NetcdfParser *parser)
{
    static const int sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const size_t type = (size_t)take(parser, 4);
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

// The length is capped at the file's size, which no sound list can pass, so that a damaged list ends soon.
static int64_t take_length(NetcdfParser *parser)
{
    return (int64_t)fminl(take(parser, parser->count_bytes), parser->size);
}

// Skips the tag that starts a list, and returns the list's length.
static int64_t take_list(NetcdfParser *parser)
{
    take(parser, 4);
    return take_length(parser);
}

static void skip_attributes(NetcdfParser *parser)
{
    for (int64_t left = take_list(parser); left > 0 && !parser->failed; left--) {
        skip_items(parser, 1);
        skip_items(parser, take_type_bytes(parser));
    }
}

// Returns the offset at which the last value of any variable ends.
static long double scan_variables(NetcdfParser *parser, const long double *lengths, int64_t dimensions,
                                  long double records)
{
    long double end = 0, first_record_end = 0, record_bytes = 0, last_bytes = 0;
    int64_t record_variables = 0;
    for (int64_t left = take_list(parser); left > 0 && !parser->failed; left--) {
        const bool wanted = take_name(parser);
        long double bytes = 1;
        bool in_records = false;
        for (int64_t rank = take_length(parser); rank > 0 && !parser->failed; rank--) {
            const long double index = take(parser, parser->count_bytes);
            const long double length = index < dimensions ? lengths[(int64_t)index] : 1;
            in_records |= length == 0;
            bytes *= fmaxl(length, 1);
        }
        skip_attributes(parser);
        bytes *= take_type_bytes(parser);
        take(parser, parser->count_bytes); // its stated size, which overflows for a large variable
        const long double stop = take(parser, parser->offset_bytes) + bytes;
        if (wanted) {
            parser->wanted_start = stop - bytes;
            parser->wanted_bytes = bytes;
        }
        if (in_records) {
            first_record_end = fmaxl(first_record_end, stop);
            record_bytes += padded(bytes);
            last_bytes = bytes;
            record_variables++;
        } else {
            end = fmaxl(end, stop);
        }
    }
    // A lone record variable is not padded.
    const long double stride = record_variables == 1 ? last_bytes : record_bytes;
    return records > 0 ? fmaxl(end, first_record_end + (records - 1) * stride) : end;
}

static bool parse_classic(NetcdfParser *parser, const char *path)
{
    Error *error = parser->error;
    const long double version = take(parser, 1);
    parser->count_bytes = version == 5 ? 8 : 4;
    parser->offset_bytes = version == 1 ? 4 : 8;
    const long double records = take(parser, parser->count_bytes);
    const int64_t dimensions = min64(take_list(parser), MAX_DIMENSIONS);
    Arena arena = {0};
    long double *lengths = arena_alloc(&arena, dimensions, sizeof *lengths, error);
    parser->failed |= !lengths;
    for (int64_t i = 0; i < dimensions && !parser->failed; i++) {
        skip_items(parser, 1);
        lengths[i] = take(parser, parser->count_bytes);
    }
    skip_attributes(parser);
    const long double end = lengths ? scan_variables(parser, lengths, dimensions, records) : 0;
    arena_free(&arena);
    if (parser->failed)
        return FAIL(error, STATUS_FILE, "%s: its netCDF header is damaged or cut short; copy the file again",
                    path);
    return end <= parser->size ||
           FAIL(error, STATUS_FILE,
                "%s: has %" PRId64 " bytes, but its netCDF header describes %.0Lf; copy the file again", path,
                parser->size, end);
}

static bool parse(NetcdfParser *parser, const char *path)
{
    FileFacts facts;
    if (!file_exists(path, &facts) || facts.size < MAGIC_BYTES)
        return true;
    parser->size = facts.size;
    parser->file = file_open(path, parser->error);
    if (!parser->file)
        return false;
    const bool classic = take(parser, MAGIC_BYTES) == MAGIC;
    const bool ok = classic ? parse_classic(parser, path) : !parser->failed;
    parser->file->close(parser->file);
    return ok;
}

bool netcdf_check_size(const char *path, Error *error)
{
    return parse(&(NetcdfParser){.error = error}, path);
}

int64_t netcdf_find_values(const char *path, const char *name, int64_t bytes)
{
    NetcdfParser parser = {.error = &(Error){0}, .wanted = name};
    return parse(&parser, path) && parser.wanted_bytes == bytes ? (int64_t)parser.wanted_start : 0;
}
