// Reads the file of --list, which has one input a line, or is a table with a row of options for each cube.
#pragma once

#include "config/options.h"

typedef struct {
    const char *name; // for messages
    Paths titles;     // the option of each column, or NULL for one that is passed over
    struct CsvRow *rows;
    int64_t row_count; // 0 if there is no table
    char separator;
} JobTable;

// Reads the list, if one is set. A plain list, or a table of inputs alone, adds to the inputs. Any other
// fills in `table`, which lasts as long as the options. A second call reads nothing.
bool options_read_list(Options *options, Command command, JobTable *table, Error *error);

// Returns the row's place as "FILE:LINE".
const char *job_origin(const JobTable *table, int64_t row, Arena *arena, Error *error);

// Makes the options for a run of that row alone. Its cells add to the lists of `common`, and replace its
// other values. After an error `job` has all the cells that could be read. Free it in either case.
bool job_options(const JobTable *table, int64_t row, const Options *common, Command command, Options *job,
                 Error *error);

// Lists every path that the options name, apart from the cubes, the outputs and the checkpoint. Any {name} or
// #PART is left in.
bool options_list_files(const Options *options, Paths *files, Arena *arena, Error *error);
