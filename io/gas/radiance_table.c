#include "io/gas/radiance_table.h"

#include "base/module.h"
#include "base/paths.h"
#include "io/common/file.h"
#include "io/envi/header_keys.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool radiance_table_is_named(const char *path)
{
    return has_extension(path, ".hdr") || has_extension(path, ".lut");
}

bool radiance_table_files(const char *path, const char **header, const char **data, Arena *arena,
                          Error *error)
{
    const int stem = (int)(strlen(path) - strlen(".hdr"));
    const bool names_header = has_extension(path, ".hdr");
    *header = names_header ? path : arena_format(arena, error, "%.*s.hdr", stem, path);
    *data = names_header ? arena_format(arena, error, "%.*s.lut", stem, path) : path;
    return *header && *data;
}

static bool has_value(const Header *header, Key key, const char *wanted)
{
    const char *value = header->entries[key].value;
    return value && strcasecmp(value, wanted) == 0;
}

static bool check_layout(const Header *header, Error *error)
{
    const bool levels = has_value(header, KEY_SAMPLES, "7") && has_value(header, KEY_LINES, "1");
    const bool doubles = has_value(header, KEY_DATA_TYPE, "5") && has_value(header, KEY_BYTE_ORDER, "0");
    if (levels && doubles && has_value(header, KEY_INTERLEAVE, "bsq") &&
        header->entries[KEY_WAVELENGTH].value)
        return true;
    return FAIL(
        error, STATUS_FILE,
        "%s: is not a radiance table like mag1c's, which has wavelengths and one line of 7 samples, in "
        "little-endian float64 BSQ; give the unit absorption as text",
        header->path);
}

static bool check_values(const RadianceTable *table, const char *header, const char *data, Error *error)
{
    for (int64_t sample = 1; sample < table->samples; sample++)
        if (table->wavelengths[sample] <= table->wavelengths[sample - 1])
            return FAIL(error, STATUS_FILE, "%s: its wavelengths do not rise after %g", header,
                        table->wavelengths[sample - 1]);
    for (int64_t i = 0; i < table->samples * GAS_LEVELS; i++)
        if (!isfinite(table->radiances[i]) || table->radiances[i] < 0)
            return FAIL(error, STATUS_FILE, "%s: has a value that is no radiance, at %g nm", data,
                        table->wavelengths[i / GAS_LEVELS]);
    return true;
}

bool radiance_table_read(const char *path, RadianceTable *table, Arena *arena, Error *error)
{
    const char *header_path, *data_path;
    Header header;
    FileFacts data;
    if (!radiance_table_files(path, &header_path, &data_path, arena, error))
        return false;
    if (!header_read(header_path, &header, arena, error) || !check_layout(&header, error))
        return false;
    if (!file_require(data_path, &data, error))
        return false;
    const int64_t sample_bytes = sizeof GAS_ENHANCEMENTS;
    const int64_t samples = data.size / sample_bytes;
    if (samples < 2 || data.size % sample_bytes || data.size > MAX_HEADER_BYTES * sample_bytes)
        return FAIL(error, STATUS_FILE, "%s: its size is not that of a table of 7 float64 columns",
                    data_path);
    double *radiances = arena_alloc(arena, samples * GAS_LEVELS, sizeof *radiances, error);
    *table = (RadianceTable){samples, header_list(&header, KEY_WAVELENGTH, samples, arena, error), radiances};
    if (!radiances || !table->wavelengths || !file_read_once(data_path, 0, data.size, radiances, error))
        return false;
    return check_values(table, header_path, data_path, error);
}

const char *radiance_table_of_methane(Arena *arena, Error *error)
{
    char found[PATH_MAX], path[PATH_MAX];
    if (module_find_file("methane/ch4.hdr", found) && realpath(found, path))
        return arena_format(arena, error, "%s", path);
    error_set(error, STATUS_FILE,
              "the methane table is not installed; run scripts/get-methane-table with the build's folder and "
              "install again, or give ⟦--absorption⟧ with ch4.hdr of the PyPI package mag1c or a text file");
    return NULL;
}
