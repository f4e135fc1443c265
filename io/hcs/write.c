#include "io/hcs/format.h"
#include "io/hcs/sums_file.h"

#include <string.h>
#include <zlib.h>

static void put(SumsWriter *writer, const void *items, int64_t count, size_t size)
{
    const size_t length = (size_t)count * size;
    if (writer->staged)
        fwrite(items, 1, length, staged_file(writer->staged));
    else if (writer->bytes)
        memcpy(writer->bytes + writer->size, items, length);
    writer->size += (int64_t)length;
    if (writer->staged || writer->bytes)
        writer->checksum = (uint32_t)crc32_z(writer->checksum, items, length);
}

static bool has_bad_bands(const Sums *sums)
{
    for (int64_t i = 0; i < sums->part_count; i++)
        if (counts_marked_bands(&sums->parts[i].counts, BAND_BAD))
            return true;
    return false;
}

static int64_t flags_of(const SumsHeader *header)
{
    const bool unscaled = header->unscaled && header_bands_differ_in_scale(header);
    return (header->scaled ? FLAG_SCALED : 0) | (header->wavelengths ? FLAG_WAVELENGTHS : 0) |
           (unscaled ? FLAG_UNSCALED : 0) | (header->rescaled ? FLAG_RESCALED : 0) |
           (header->names.count ? FLAG_NAMES : 0) |
           (header->turned && header->column_width ? FLAG_TURNED : 0);
}

void sums_write_header(SumsWriter *writer, const Sums *sums)
{
    const SumsHeader *header = &sums->header;
    const int64_t flags = flags_of(header);
    const bool extended = flags >= FLAG_UNSCALED || header->trim > 0 || has_bad_bands(sums);
    writer->version = max64(writer->version, extended ? 2 : 1);
    FileHead head = {.version = writer->version,
                     .cube_bands = header->cube_bands,
                     .bands = header->bands,
                     .groups = header->groups,
                     .arithmetic = header->arithmetic,
                     .noise = header->noise,
                     .grouping = header->grouping,
                     .column_width = header->column_width,
                     .flags = flags,
                     .scale_factor = header->scale_factor};
    memcpy(head.magic, SUMS_MAGIC, sizeof head.magic);
    put(writer, &head, 1, sizeof head);
    if (writer->version >= 2)
        put(writer, &(HeadExtension){header->storage, header->trim}, 1, sizeof(HeadExtension));
    put(writer, header->source_bands, header->bands, sizeof(int64_t));
    if (header->wavelengths)
        put(writer, header->wavelengths, header->bands, sizeof(double));
    put(writer, header->gains, header->bands, sizeof(double));
    put(writer, header->offsets, header->bands, sizeof(double));
    put(writer, header->ids, header->groups, sizeof(int64_t));
    if (flags & FLAG_NAMES)
        put(writer, &header->names.count, 1, sizeof(int64_t));
    for (int64_t i = 0; i < header->names.count; i++) {
        const int64_t size = (int64_t)strlen(header->names.items[i]);
        put(writer, &size, 1, sizeof size);
        put(writer, header->names.items[i], size, 1);
    }
}

void sums_write_moments(SumsWriter *writer, const Moments *moments)
{
    put(writer, moments->cells, cell_count(moments->bands), sizeof(Cell));
}

void sums_write_coverage(SumsWriter *writer, const Sums *sums)
{
    if (writer->version >= 2)
        put(writer, &sums->trimmed, 1, sizeof(int64_t));
    put(writer, &sums->part_count, 1, sizeof(int64_t));
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        const PixelCounts *counts = &part->counts;
        const CoverageHead head = {
            part->identity, part->selection, part->stamp,  part->wanted,
            part->covered,  counts->chosen,  counts->seen, (int64_t)strlen(part->path)};
        put(writer, &head, 1, sizeof head);
        put(writer, counts->invalid, counts->bands, sizeof(int64_t));
        uint8_t states[MAX_BANDS];
        for (int64_t band = 0; band < counts->bands; band++)
            states[band] = counts->marks[band] | (counts->live[band] ? BAND_LIVE : 0);
        put(writer, states, counts->bands, 1);
        put(writer, part->path, head.path_bytes, 1);
    }
    put(writer, &(uint32_t){writer->checksum}, 1, sizeof(uint32_t));
}

static void write_all(SumsWriter *writer, const Sums *sums)
{
    sums_write_header(writer, sums);
    for (int64_t group = 0; group < sums->held_groups; group++)
        sums_write_moments(writer, &sums->moments[group]);
    sums_write_coverage(writer, sums);
}

int64_t sums_to_bytes(const Sums *sums, void *bytes)
{
    // Version 1 would pass finer values off as float32, and the chunks of an array would then be judged
    // singular where the whole array is not.
    const SumsHeader *header = &sums->header;
    const bool finer = header->arithmetic != ARITHMETIC_EXACT && header->storage < STORAGE_UNKNOWN;
    SumsWriter writer = {.bytes = bytes, .version = finer ? 2 : 1};
    write_all(&writer, sums);
    return writer.size;
}

bool sums_save(const Sums *sums, const char *path, Error *error)
{
    SumsWriter writer = {.staged = staged_open(path, error)};
    if (!writer.staged)
        return false;
    write_all(&writer, sums);
    const bool ok = staged_finish(writer.staged, TOGGLE_ON, error) && staged_publish(writer.staged, error);
    staged_close(writer.staged);
    return ok;
}
