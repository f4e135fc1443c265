#include "io/sums/format.h"
#include "io/sums/sums_file.h"

#include <string.h>
#include <zlib.h>

static void put(SumsWriter *writer, const void *items, int64_t count, size_t size)
{
    writer->checksum = (uint32_t)crc32_z(writer->checksum, items, (size_t)count * size);
    fwrite(items, size, (size_t)count, staged_file(writer->staged));
}

void sums_write_subject(SumsWriter *writer, const Subject *subject)
{
    FileHead head = {.version = SUMS_VERSION,
                     .cube_bands = subject->cube_bands,
                     .bands = subject->bands,
                     .groups = subject->groups,
                     .arithmetic = subject->arithmetic,
                     .noise = subject->noise,
                     .grouping = subject->grouping,
                     .column_width = subject->column_width,
                     .flags =
                         (subject->scaled ? FLAG_SCALED : 0) | (subject->wavelengths ? FLAG_WAVELENGTHS : 0),
                     .scale_factor = subject->scale_factor};
    memcpy(head.magic, SUMS_MAGIC, sizeof head.magic);
    put(writer, &head, 1, sizeof head);
    put(writer, subject->source_bands, subject->bands, sizeof(int64_t));
    if (subject->wavelengths)
        put(writer, subject->wavelengths, subject->bands, sizeof(double));
    put(writer, subject->gains, subject->bands, sizeof(double));
    put(writer, subject->offsets, subject->bands, sizeof(double));
    put(writer, subject->ids, subject->groups, sizeof(int64_t));
}

void sums_write_moments(SumsWriter *writer, const Moments *moments)
{
    put(writer, moments->cells, cell_count(moments->bands), sizeof(Cell));
}

void sums_write_patches(SumsWriter *writer, const Sums *sums)
{
    put(writer, &sums->patch_count, 1, sizeof(int64_t));
    for (const Patch *patch = sums->patches; patch < sums->patches + sums->patch_count; patch++) {
        const Tally *tally = &patch->tally;
        const PatchHead head = {
            patch->identity, patch->selection, patch->stamp, patch->wanted,
            patch->covered,  tally->chosen,    tally->seen,  (int64_t)strlen(patch->path)};
        put(writer, &head, 1, sizeof head);
        put(writer, tally->invalid, tally->bands, sizeof(int64_t));
        put(writer, tally->live, tally->bands, 1);
        put(writer, patch->path, head.path_bytes, 1);
    }
    fwrite(&writer->checksum, sizeof writer->checksum, 1, staged_file(writer->staged));
}

bool sums_save(const Sums *sums, const char *path, Error *error)
{
    SumsWriter writer = {.staged = staged_open(path, error)};
    if (!writer.staged)
        return false;
    sums_write_subject(&writer, &sums->subject);
    for (int64_t group = 0; group < sums->held_groups; group++)
        sums_write_moments(&writer, &sums->moments[group]);
    sums_write_patches(&writer, sums);
    const bool ok = staged_sync(writer.staged, error) && staged_publish(writer.staged, error);
    staged_close(writer.staged);
    return ok;
}
