// Writes numbers and strings as the text formats spell them. Numbers need the C locale.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// The text reads back to the same bits. NaN is "nan".
void put_number(FILE *file, double value);
// This is slower than put_number, but 400.02 stays 400.02. It is for values that people typed.
void put_short_number(FILE *file, double value);

// What is not finite is null.
void put_json_number(FILE *file, double value);
void put_json_numbers(FILE *file, const double *values, int64_t count);
void put_json_matrix(FILE *file, const double *values, int64_t rows, int64_t columns);
// Writes a quoted string as one line of valid UTF-8, which is also safe inside an HTML script element.
void put_json_string(FILE *file, const char *text);
void put_json_strings(FILE *file, const char *const *texts, int64_t count);
// These write a member of an object that has others before it, so they start with a comma. NULL gives null.
void put_json_text(FILE *file, const char *key, const char *text);
void put_json_list(FILE *file, const char *key, const double *values, int64_t count);
// Numbers the bands from 1. With `flags`, it lists only those whose flag equals `wanted`.
void put_json_bands(FILE *file, const char *key, const int64_t *bands, int64_t count, const bool *flags,
                    bool wanted);

// An ENVI header has no escapes between its braces. So braces, control characters, bytes that are not UTF-8
// and any of `also_banned` become "_", and a very long text is cut.
void put_envi_text(FILE *file, const char *text, const char *also_banned);
// Writes what goes before item `index` of a list in braces, and keeps its lines short.
void put_envi_separator(FILE *file, int64_t index);
void put_envi_numbers(FILE *file, const char *key, const double *numbers, int64_t count); // KEY = {1, 2}
// Writes the lines that start the header of a little-endian BSQ file.
void put_envi_layout(FILE *file, int64_t samples, int64_t lines, int64_t bands, int data_type);

// Writes the content of an element. Control characters and bytes that are not UTF-8 become "_".
void put_xml_text(FILE *file, const char *text);

// Only maps of classes are written as integers.
enum { ENVI_UINT8 = 1, ENVI_FLOAT32 = 4, ENVI_FLOAT64 = 5, ENVI_UINT16 = 12 };
