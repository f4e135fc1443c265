// Makes one cube of two arrays, for products that store each detector's bands apart.
#pragma once

#include "io/common/file_source.h"

// Where the array that was chosen has such a partner, appends the partner's bands. Call it outside any trap.
bool join_partner(FileSource *opened, Error *error);
