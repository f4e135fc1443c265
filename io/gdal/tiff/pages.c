#include "io/gdal/tiff/pages.h"

#include "io/common/metadata.h"

#include <stdlib.h>

// Returns "(18P x 12L x 1B)" for the description "Page 2 (18P x 12L x 1B)".
static const char *page_shape(CSLConstList pages, int index)
{
    const char *shape = strrchr(pages[2 * index + 1], '(');
    return shape ? shape : "";
}

static double page_pixels(CSLConstList pages, int index)
{
    const char *shape = page_shape(pages, index), *lines = strchr(shape, 'x');
    return lines ? strtod(shape + 1, NULL) * strtod(lines + 1, NULL) : 0;
}

bool check_tiff_pages(FileSource *opened, GDALDatasetH dataset, Error *error)
{
    Cube *cube = &opened->source.cube;
    // GDAL lists a name and a description for each page that is not an overview or a mask.
    CSLConstList pages = (CSLConstList)GDALGetMetadata(dataset, "SUBDATASETS");
    const int count = CSLCount(pages) / 2;
    if (count < 2)
        return true;
    int alike = 1;
    for (int i = 1; i < count; i++)
        alike += strcmp(page_shape(pages, i), page_shape(pages, 0)) == 0;
    if (alike > 1)
        return FAIL(error, STATUS_FILE,
                    "%s: is a TIFF of %d pages, not one image; if each page is a band, stack them with "
                    "gdalbuildvrt -separate cube.vrt GTIFF_DIR:{1..%d}:%s",
                    cube->path, count, count, cube->path);
    for (int i = 1; i < count; i++)
        if (page_pixels(pages, i) > page_pixels(pages, 0))
            return FAIL(error, STATUS_FILE,
                        "%s: page %d is larger than its first, which may be a thumbnail; extract the one "
                        "that you mean, as with gdal_translate GTIFF_DIR:%d:%s cube.tif",
                        cube->path, i + 1, i + 1, cube->path);
    const char *text = arena_format(&opened->arena, error,
                                    "%s: only the first of its %d pages is read; gdal_translate "
                                    "GTIFF_DIR:2:%s extracts the second",
                                    cube->path, count, cube->path);
    return add_warning(cube, text, &opened->arena, error);
}
