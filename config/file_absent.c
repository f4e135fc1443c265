// Takes the place of file.c in a build without libconfig.
#include "config/options.h"

#include "base/module.h"

bool options_read_config(Options *options, const char *path, Error *error)
{
    (void)options;
    return FAIL(error, STATUS_OPTIONS,
                "%s: this hsicov was built without libconfig, so it reads no .cfg file; give the settings "
                "directly, or " HOW_TO_GET("libconfig-dev"),
                path);
}
