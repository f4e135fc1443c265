#pragma once

#include "io/common/file_source.h"
#include "io/envi/pairing.h"

// Returns false with no error if the file proves to be of another format.
bool envi_open(FileSource *opened, Error *error);
