// Reads a cube that is stored column by column, as MATLAB and Fortran store arrays.
#pragma once

#include "io/common/file_source.h"

// The lines of `stored` become samples, and its samples lines. Takes over `stored`, on failure too.
Source *transposed_open(FileSource *stored, Error *error);
