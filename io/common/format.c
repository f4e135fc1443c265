#include "io/common/format.h"

#include "base/numbers.h"

#include <string.h>
#include <strings.h>

Format format_of(const char *path)
{
    static const struct {
        const char *extension;
        Format format;
    } known[] = {
        {".bin", FORMAT_ENVI}, {".img", FORMAT_ENVI},  {".dat", FORMAT_ENVI},  {".npy", FORMAT_NPY},
        {".csv", FORMAT_CSV},  {".json", FORMAT_JSON}, {".html", FORMAT_HTML}, {".png", FORMAT_PNG},
        {".hcs", FORMAT_SUMS}, {".tif", FORMAT_TIFF},  {".tiff", FORMAT_TIFF},
    };
    if (!strcmp(path, "-"))
        return FORMAT_JSON;
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(known); i++)
        if (!strcasecmp(dot, known[i].extension))
            return known[i].format;
    return FORMAT_UNKNOWN;
}

const char *const *format_sidecars(Format format)
{
    static const char *const of_rasters[] = {".aux.xml", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", NULL};
    static const char *const none[] = {NULL};
    return format == FORMAT_ENVI || format == FORMAT_TIFF || format == FORMAT_PNG ? of_rasters : none;
}
