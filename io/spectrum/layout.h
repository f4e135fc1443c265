// Finds which way the spectra of a table run, and the wavelengths that only its titles hold.
#pragma once

#include "io/spectrum/table.h"

// Whether nearly all steps go one way. Overlapping spectrometers take a few steps back.
bool column_is_in_order(const TableColumn *column, int64_t rows);
bool column_numbers_bands(const TableColumn *column, int64_t rows);

// Gives `table` a column for each spectrum. Where its bands have labels such as X450, their wavelengths
// become its first column, and `labelled` is set.
bool table_arrange(TextTable *table, const char *pick, bool *labelled, Arena *arena, Error *error);
