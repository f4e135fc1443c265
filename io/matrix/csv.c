// Writes bare numbers, with a row of the matrix on each line. For pca and mnf the rows are the components.
#include "io/common/text.h"
#include "io/matrix/writer.h"

static void csv_add(MatrixFile *out)
{
    const int64_t bands = out->heading->bands;
    const Estimate *estimate = out->estimate;
    const int64_t rows = estimate->components ? estimate->component_count : bands;
    const double *values = estimate->components ? estimate->components : estimate->matrix;
    for (int64_t i = 0; i < rows * bands; i++) {
        put_number(out->file, values[i]);
        putc((i + 1) % bands ? ',' : '\n', out->file);
    }
}

const MatrixWriter csv_writer = {.add = csv_add};
