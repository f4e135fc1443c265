// Writes a list of plumes as CSV, GeoJSON and GeoPackage. No file appears unless all are whole.
#pragma once

#include "io/common/staged.h"
#include "io/gas/locator.h"

typedef struct {
    Arena arena;
    Paths paths;
    Staged **files;
    bool has_outlines;
} ListFiles;

// Opens those of `outputs` that name lists. Close after a failure too.
bool list_files_open(ListFiles *files, Paths outputs, Writing writing, Error *error);
bool list_files_write(const ListFiles *files, const PlumeSummary *plume, const Locator *locator, Toggle sync,
                      Error *error);
bool list_files_publish(const ListFiles *files, Error *error);
void list_files_close(ListFiles *files);
