#include "io/envi/sidecars.h"

#include "io/common/file.h"
#include "io/common/metadata.h"
#include "io/common/number_text.h"
#include "io/envi/header_keys.h"
#include "io/envi/pairing.h"

#include <math.h>
#include <string.h>

static bool take_header(const Header *header, Cube *cube, Arena *arena, Error *error)
{
    Cube listed = {.bands = cube->bands, .type = cube->type, .scale_factor = 1};
    if (!header_metadata(header, &listed, arena, error))
        return false;
    take_missing_lists(cube, &listed);
    // A copy in another type may have been scaled already.
    if (header_has_type(header, cube->type))
        take_missing_fill_and_scaling(cube, &listed);
    return add_file(cube, header->path, arena, error);
}

// A header that does not fit its TIFF cannot be used, but it shows what the TIFF may lack.
static bool pass_over_header(const Header *header, const char *why, Cube *cube, Arena *arena, Error *error)
{
    const char *text =
        arena_format(arena, error, "%s; it is not used for %s, so mend or remove it", why, cube->path);
    if (!cube->good && header->entries[KEY_BBL].value)
        cube->unusable.good = text;
    const bool lists_scales = header->entries[KEY_GAINS].value || header->entries[KEY_OFFSETS].value;
    if (lists_scales && !cube->gains && !cube->offsets && !type_is_float(cube->type))
        cube->unusable.scaling = cube->unusable.band_scales = text;
    return add_warning(cube, text, arena, error);
}

bool sidecar_header(Cube *cube, Arena *arena, Error *error)
{
    Sidecar sidecar;
    if (!pair_find_sidecar(cube->path, &sidecar, arena, error))
        return false;
    if (!sidecar.header)
        return true;
    Arena scratch = {0};
    Header header = {0};
    Error problem = {0};
    const bool read = header_read(sidecar.header, &header, &scratch, &problem);
    const char *file_type = read ? header.entries[KEY_FILE_TYPE].value : NULL;
    // A TIFF that was made from a raw file of the same name need not hold the same values.
    const bool meant = !sidecar.has_raw_file || (file_type && strcasestr(file_type, "tiff"));
    bool ok = true;
    if (meant && read && header_check_bands(&header, cube->bands, &problem))
        ok = take_header(&header, cube, arena, error);
    else if (meant)
        ok = pass_over_header(&header, problem.text, cube, arena, error);
    arena_free(&scratch);
    return ok;
}

// The value may be stale, so it is not applied. GDAL is not loaded for this.
bool sidecar_aux_xml(Cube *cube, Arena *arena, Error *error)
{
    if (nodata_is_declared(&cube->nodata))
        return true;
    const char *path = arena_format(arena, error, "%s.aux.xml", cube->files[0]);
    FileFacts facts;
    if (!path || !file_exists(path, &facts))
        return path != NULL;
    char text[64 * KIB] = "";
    if (!file_read_once(path, 0, min64(facts.size, sizeof text - 1), text, error))
        return false;
    const char *element = strstr(text, "<NoDataValue"), *start = element ? strchr(element, '>') : NULL,
               *end = NULL;
    const double value = start ? (double)number_parse(start + 1, &end) : NAN;
    if (isnan(value) || end == start + 1)
        return true;
    cube->likely_fill.value = value;
    cube->likely_fill.reason =
        arena_format(arena, error, "%s declares as nodata, but the header does not", path);
    return cube->likely_fill.reason != NULL;
}

typedef struct {
    Source source; // only its open_reader is set
    const Source *file;
} MaskFile;

// One band masks all those of the cube.
static Reader *open_mask_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    (void)bands;
    (void)band_count;
    static const int64_t first = 0;
    const Source *file = ((const MaskFile *)source)->file;
    return file->open_reader(file, &first, 1, error);
}

static bool open_mask_file(FileSource *opened, const char *path, Error *problem)
{
    const SourceHints hints = {.layer = true, .pixels_only = true};
    opened->mask_file = opened->open_member(path, &hints, problem);
    if (!opened->mask_file)
        return false;
    const Cube *cube = &opened->source.cube, *mask = &opened->mask_file->cube;
    const bool same_size = mask->lines == cube->lines && mask->samples == cube->samples;
    if (!same_size || mask->bands != 1 || mask->type != TYPE_UINT8)
        return FAIL(problem, STATUS_FILE,
                    "%s: is not one band of bytes with the size of %s; remove it, or give ⟦--nodata⟧", path,
                    cube->path);
    return true;
}

bool sidecar_mask(FileSource *opened, Error *error)
{
    Cube *cube = &opened->source.cube;
    const char *path = arena_format(&opened->arena, error, "%s.msk", cube->files[0]);
    char start[4] = "";
    FileFacts facts;
    if (!path || !file_exists(path, &facts))
        return path != NULL;
    Error problem = {0};
    const bool read = file_read_once(path, 0, min64(facts.size, sizeof start), start, &problem);
    if (read && !is_tiff(start))
        return true;
    if (!read || !open_mask_file(opened, path, &problem)) {
        cube->unusable.nodata = arena_format(&opened->arena, error, "%s", problem.text);
        return cube->unusable.nodata != NULL;
    }
    MaskFile *mask = arena_alloc(&opened->arena, 1, sizeof *mask, error);
    if (!mask)
        return false;
    *mask = (MaskFile){{.open_reader = open_mask_reader}, opened->mask_file};
    cube->nodata.mask = &mask->source;
    cube->reader_bytes += mask->file->cube.reader_bytes;
    return add_file(cube, path, &opened->arena, error);
}
