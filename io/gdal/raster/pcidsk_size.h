// GDAL reads past the end of a short PCIDSK file and reports no error.
#pragma once

#include "base/error.h"

// Fails where the file ends before its pixels do.
bool pcidsk_check_size(const char *path, Error *error);
