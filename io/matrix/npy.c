// Writes NumPy's array file, in version 1.0 of the format.
#include "base/numbers.h"
#include "io/matrix/writer.h"

#include <inttypes.h>

enum { PREAMBLE_BYTES = 10, DATA_ALIGNMENT = 64 };

static bool npy_begin(MatrixFile *out, Error *error)
{
    (void)error;
    const Heading *heading = out->heading;
    char groups[24] = "", dictionary[128];
    if (heading->grouping != GROUPING_NONE)
        snprintf(groups, sizeof groups, "%" PRId64 ", ", heading->groups);
    const int used =
        snprintf(dictionary, sizeof dictionary,
                 "{'descr': '<f8', 'fortran_order': False, 'shape': (%s%" PRId64 ", %" PRId64 "), }", groups,
                 heading->bands, heading->bands);
    const int length = (int)round_up(PREAMBLE_BYTES + used + 1, DATA_ALIGNMENT) - PREAMBLE_BYTES;
    const uint8_t preamble[PREAMBLE_BYTES] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (uint8_t)length, 0};
    fwrite(preamble, 1, sizeof preamble, out->file);
    fprintf(out->file, "%-*s\n", length - 1, dictionary);
    return true;
}

static void npy_add(MatrixFile *out)
{
    const int64_t bands = out->heading->bands;
    fwrite(out->estimate->matrix, sizeof(double), (size_t)(bands * bands), out->file);
}

const MatrixWriter npy_writer = {.begin = npy_begin, .add = npy_add};
