// numpy's .npy files as cubes and layers.
#pragma once

#include "io/common/file_source.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_FORMAT "NumPy"

bool npy_open(FileSource *opened, Error *error);
