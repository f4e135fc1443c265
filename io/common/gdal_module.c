#include "io/common/gdal_module.h"

#include "base/module.h"

#include <stdatomic.h>

static const Module module = {.title = "GDAL",
                              .file = "hsicov-gdal.so",
                              .symbol = GDAL_CALLS_SYMBOL,
                              .version = GDAL_CALLS_VERSION,
                              .if_missing = "install it together with hsicov",
                              .status = STATUS_FILE};

bool gdal_is_installed(void)
{
    char path[PATH_MAX];
    return module_find_file(module.file, path);
}

bool gdal_refuse_as_absent(const char *path, const char *instead, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: needs GDAL, which this hsicov was installed without; %s, or " HOW_TO_GET(
                    "libgdal-dev, libdeflate-dev"),
                path, instead);
}

const GdalCalls *gdal_load(const char *path, Error *error)
{
    static const GdalCalls *_Atomic loaded;
    const GdalCalls *calls = atomic_load(&loaded);
    if (calls && calls->forks_broke_gdal()) {
        error_set(error, STATUS_FILE,
                  "%s: needs GDAL, which another thread was still using when this process was forked; start "
                  "the process by spawn or forkserver",
                  path);
        return NULL;
    }
    if (calls)
        return calls;
    // Threads that race here get the same table.
    Error problem = {0};
    calls = module_load(&module, &problem);
    if (calls) {
        calls->visit_share(visit_slot);
        atomic_store(&loaded, calls);
        return calls;
    }
    if (!gdal_is_installed())
        gdal_refuse_as_absent(
            path,
            "open it in Python with xarray or rasterio and give hsicov the array, convert it "
            "with gdal_translate -of ENVI",
            error);
    else
        error_set(error, problem.status, "%s: needs GDAL: %s", path, problem.text);
    return NULL;
}
