// A result sink that writes several files at once. None appears unless all are whole.
#pragma once

#include "base/paths.h"
#include "core/sink.h"
#include "io/hcs/sums_file.h"
#include "io/matrix/output.h"

typedef struct {
    Output *output;  // NULL for an .hcs file
    SumsWriter sums; // used only for an .hcs file
} ResultFile;

typedef struct {
    ResultSink sink;
    Paths paths;
    Writing writing;
    const Thumbnail *scores; // for a report to show, if it has bands by the end; or NULL
    Arena arena;
    ResultFile *files; // once they are open
} ResultFiles;

// Refuses an extension that is not one of a matrix or of sums.
bool result_files_check_formats(Paths paths, Error *error);

// Touches no file, so it also serves to plan with.
ResultFiles result_files(Paths paths);
// Finds files that cannot be written. `printer` takes what is written to "-".
bool result_files_open(ResultFiles *files, const Printer *printer, Error *error);
// For a map of gas, this takes the place of the sink. The files are all JSON or HTML.
bool result_files_write_plume(const ResultFiles *files, const PlumeSummary *plume, const Facts *facts,
                              Error *error);
// Gives the files their names, once the sink is finished.
bool result_files_publish(const ResultFiles *files, Error *error);
void result_files_close(ResultFiles *files);
