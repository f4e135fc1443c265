#pragma once

#include "io/common/file_source.h"
#include "io/envi/pairing.h"

// Fails with no error where the file proves to be of another kind.
bool envi_open(FileSource *opened, Error *error);
