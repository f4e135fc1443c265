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

void sums_write_header(SumsWriter *writer, const SumsHeader *header)
{
    FileHead head = {.version = SUMS_VERSION,
                     .cube_bands = header->cube_bands,
                     .bands = header->bands,
                     .groups = header->groups,
                     .arithmetic = header->arithmetic,
                     .noise = header->noise,
                     .grouping = header->grouping,
                     .column_width = header->column_width,
                     .flags =
                         (header->scaled ? FLAG_SCALED : 0) | (header->wavelengths ? FLAG_WAVELENGTHS : 0),
                     .scale_factor = header->scale_factor};
    memcpy(head.magic, SUMS_MAGIC, sizeof head.magic);
    put(writer, &head, 1, sizeof head);
    put(writer, header->source_bands, header->bands, sizeof(int64_t));
    if (header->wavelengths)
        put(writer, header->wavelengths, header->bands, sizeof(double));
    put(writer, header->gains, header->bands, sizeof(double));
    put(writer, header->offsets, header->bands, sizeof(double));
    put(writer, header->ids, header->groups, sizeof(int64_t));
}

void sums_write_moments(SumsWriter *writer, const Moments *moments)
{
    put(writer, moments->cells, cell_count(moments->bands), sizeof(Cell));
}

void sums_write_coverage(SumsWriter *writer, const Sums *sums)
{
    put(writer, &sums->part_count, 1, sizeof(int64_t));
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        const PixelCounts *counts = &part->counts;
        const CoverageHead head = {
            part->identity, part->selection, part->stamp,  part->wanted,
            part->covered,  counts->chosen,  counts->seen, (int64_t)strlen(part->path)};
        put(writer, &head, 1, sizeof head);
        put(writer, counts->invalid, counts->bands, sizeof(int64_t));
        put(writer, counts->live, counts->bands, 1);
        put(writer, part->path, head.path_bytes, 1);
    }
    put(writer, &(uint32_t){writer->checksum}, 1, sizeof(uint32_t));
}

static void write_all(SumsWriter *writer, const Sums *sums)
{
    sums_write_header(writer, &sums->header);
    for (int64_t group = 0; group < sums->held_groups; group++)
        sums_write_moments(writer, &sums->moments[group]);
    sums_write_coverage(writer, sums);
}

int64_t sums_to_bytes(const Sums *sums, void *bytes)
{
    SumsWriter writer = {.bytes = bytes};
    write_all(&writer, sums);
    return writer.size;
}

bool sums_save(const Sums *sums, const char *path, Error *error)
{
    SumsWriter writer = {.staged = staged_open(path, error)};
    if (!writer.staged)
        return false;
    write_all(&writer, sums);
    const bool ok = staged_finish(writer.staged, true, error) && staged_publish(writer.staged, error);
    staged_close(writer.staged);
    return ok;
}
