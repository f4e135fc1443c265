// Formats as printf's "%.17g" does, but several times faster. Writing a matrix as text could otherwise take
// longer than reading the cube.
#pragma once

#include <stddef.h>

enum { DECIMAL_BYTES = 32 };

// Returns the length; the text need not end in a NUL. Needs the C locale.
size_t decimal_format(double value, char text[DECIMAL_BYTES]);
