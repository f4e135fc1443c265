#include "base/module.h"

#include "base/numbers.h"
#include "base/system.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool module_find_file(const char *name, char path[PATH_MAX])
{
    static const char *const places[] = {".", "hsicov", LIBRARY_FROM_PROGRAM "/hsicov"};
    char file[PATH_MAX];
    if (!system_own_file(file))
        return false;
    const char *folder = dirname(file);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s/%s", folder, places[i], name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

const void *module_load(const Module *module, Error *error)
{
    char path[PATH_MAX];
    if (!module_find_file(module->file, path)) {
        error_set(error, module->status, "no %s module (%s); %s", module->title, module->file,
                  module->if_missing);
        return NULL;
    }
    void *library = system_load_library(path);
    const char *const *version = library ? dlsym(library, module->symbol) : NULL;
    if (!version)
        error_set(error, module->status, "the %s module does not load: %s", module->title, dlerror());
    else if (strcmp(*version, module->version) != 0)
        error_set(error, module->status, "%s: the %s module is of version %s, not %s; install both together",
                  path, module->title, *version, module->version);
    else
        return version;
    return NULL;
}
