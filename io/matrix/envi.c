// Writes bare float64 matrices, one band for each group, with an ENVI header.
#include "io/common/text.h"
#include "io/matrix/writer.h"

#include <inttypes.h>

// GDAL refuses a header with a value of over 10 MiB, and a number takes up to 26 bytes.
enum { MEANS_PER_KEY = 400000 };

typedef struct {
    int64_t id, count;
} GroupCount;

static void put_bands(FILE *header, const Heading *heading)
{
    fputs("source bands = {", header);
    for (int64_t band = 0; band < heading->bands; band++) {
        put_envi_separator(header, band);
        fprintf(header, "%" PRId64, heading->source_bands[band] + 1);
    }
    fputs("}\n", header);
    if (!heading->wavelengths)
        return;
    fputs("source wavelength units = Nanometers\n", header);
    put_envi_numbers(header, "source wavelength", heading->wavelengths, heading->bands);
}

static bool envi_begin(MatrixFile *out, Error *error)
{
    const Heading *heading = out->heading;
    FILE *header = out->header;
    put_envi_layout(header, heading->bands, heading->bands, heading->groups, ENVI_FLOAT64);
    fprintf(header, "description = {Band %s matrix", matrix_names[heading->matrix]);
    if (heading->input_count) {
        fputs(" of ", header);
        put_envi_text(header, heading->inputs[0], "");
    }
    if (heading->input_count > 1)
        fprintf(header, " and %" PRId64 " more", heading->input_count - 1);
    fprintf(header,
            "}\nmatrix = %s\nddof = %d\nnoise = %s\nscaled = %d\nshrinkage = ", matrix_names[heading->matrix],
            heading->ddof, noise_names[heading->noise], heading->scaled);
    put_short_number(header, heading->shrinkage);
    putc('\n', header);
    put_bands(header, heading);
    out->state = arena_alloc(out->arena, heading->groups, sizeof(GroupCount), error);
    return out->state;
}

static void envi_add(MatrixFile *out)
{
    const int64_t bands = out->heading->bands;
    fwrite(out->estimate->matrix, sizeof(double), (size_t)(bands * bands), out->file);
    ((GroupCount *)out->state)[out->group] = (GroupCount){out->estimate->id, out->estimate->count};

    const int64_t groups_per_key = MEANS_PER_KEY / bands, place = out->group % groups_per_key;
    if (!out->group)
        fputs("mean = {", out->header);
    else if (!place)
        fprintf(out->header, "}\nmean %" PRId64 " = {", out->group / groups_per_key + 1);
    for (int64_t band = 0; band < bands; band++) {
        put_envi_separator(out->header, place * bands + band);
        put_number(out->header, out->estimate->mean[band]);
    }
}

static void put_group_list(const MatrixFile *out, const char *key, const char *prefix, bool counts)
{
    const GroupCount *groups = out->state;
    fprintf(out->header, "%s = {", key);
    for (int64_t i = 0; i < out->group; i++) {
        put_envi_separator(out->header, i);
        fprintf(out->header, "%s%" PRId64, prefix, counts ? groups[i].count : groups[i].id);
    }
    fputs("}\n", out->header);
}

static void envi_finish(MatrixFile *out)
{
    fputs("}\n", out->header);
    if (out->heading->grouping == GROUPING_NONE) {
        fprintf(out->header, "pixel count = %" PRId64 "\n", ((const GroupCount *)out->state)->count);
        return;
    }
    put_group_list(out, "pixel count", "", true);
    put_group_list(out, "group ids", "", false);
    put_group_list(out, "band names", out->heading->grouping == GROUPING_CLASSES ? "class " : "column ",
                   false);
}

const MatrixWriter envi_writer = {envi_begin, envi_add, envi_finish};
