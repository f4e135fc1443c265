// Parses the bytes of an ENVI header into the values of the keys that hsicov uses.
#pragma once

#include "base/error.h"
#include "base/numbers.h"

#define MAX_HEADER_BYTES (32 * MIB)

typedef enum {
    KEY_SAMPLES,
    KEY_LINES,
    KEY_BANDS,
    KEY_HEADER_OFFSET,
    KEY_DATA_TYPE,
    KEY_INTERLEAVE,
    KEY_BYTE_ORDER,
    KEY_FILE_TYPE,
    KEY_FILE_COMPRESSION,
    KEY_MAJOR_FRAME_OFFSETS,
    KEY_MINOR_FRAME_OFFSETS,
    KEY_IGNORE_VALUE,
    KEY_WAVELENGTH,
    KEY_WAVELENGTH_UNITS,
    KEY_FWHM,
    KEY_BAND_NAMES,
    KEY_BBL,
    KEY_GAINS,
    KEY_OFFSETS,
    KEY_SCALE_FACTOR,
    KEY_SPECTRA_NAMES,
    KEY_MAP_INFO,
    KEY_PROJECTION_INFO,
    KEY_COORDINATE_SYSTEM,
    KEY_GEO_POINTS,
    KEY_RPC_INFO,
    KEY_COUNT,
} Key;

extern const char *const key_names[KEY_COUNT];

typedef struct {
    const char *value; // without braces or outer spaces; NULL where the key is absent
    int line;
    int clash_line; // of a repetition with another value, or 0
    bool lacks_equals;
} Entry;

typedef struct {
    const char *path;
    Entry entries[KEY_COUNT];
} Header;

// Rewrites `text`, which has a NUL at `size`, and points into it.
bool header_parse(const char *path, char *text, int64_t size, Header *header, Error *error);

// Whether the first bytes of a file are those of an ENVI header, rather than of another format's `.hdr`.
bool header_is_envi(const char *text, int64_t size);

// `*value` is NULL for an absent key. Fails where the header leaves the value in doubt.
bool header_value(const Header *header, Key key, const char **value, Error *error);

// Sets "PATH:LINE: 'KEY' ...", and returns false.
bool header_refuse(const Header *header, Key key, Error *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
