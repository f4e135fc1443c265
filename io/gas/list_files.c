#include "io/gas/list_files.h"

#include "base/c_locale.h"
#include "io/common/gdal_module.h"
#include "io/foreign.h"

#include <math.h>

bool list_files_open(ListFiles *files, Paths outputs, Writing writing, Error *error)
{
    *files = (ListFiles){0};
    files->files = arena_alloc(&files->arena, outputs.count, sizeof(Staged *), error);
    for (int64_t i = 0; !error->status && i < outputs.count; i++) {
        const char *path = outputs.items[i];
        if (!names_plume_list(path) || !foreign_check(path, writing, error) ||
            !paths_add(&files->paths, path, &files->arena, error))
            continue;
        files->files[files->paths.count - 1] = staged_open(path, error);
        if (!has_extension(path, ".csv"))
            files->has_outlines = gdal_load(path, error);
    }
    return !error->status;
}

// What is not known is left empty.
static void put_csv(FILE *file, const PlumeList *list)
{
    const locale_t host = c_locale_enter();
    for (int64_t row = -1; row < list->count; row++) {
        for (int field = 0; field < PLUME_FIELDS; field++) {
            if (!plume_field_name(list, field))
                continue;
            fputs(field ? "," : "", file);
            if (row < 0)
                fputs(plume_field_name(list, field), file);
            else if (!isnan(plume_field(list, row, field, 1)))
                fprintf(file, "%.10g", plume_field(list, row, field, 1));
        }
        putc('\n', file);
    }
    c_locale_leave(host);
}

static bool transform(const void *locator, int64_t count, double *x, double *y, Error *error)
{
    return locator_transform(locator, count, x, y, error);
}

bool list_files_write(const ListFiles *files, const PlumeSummary *plume, const Locator *locator, Toggle sync,
                      Error *error)
{
    for (int64_t i = 0; !error->status && i < files->paths.count; i++) {
        const char *path = files->paths.items[i];
        FILE *file = staged_file(files->files[i]);
        if (has_extension(path, ".csv"))
            put_csv(file, plume->list);
        else if (!gdal_load(path, error)->write_outlines(file, path, plume, transform, locator, error))
            return false;
        staged_finish(files->files[i], sync, error);
    }
    return !error->status;
}

bool list_files_publish(const ListFiles *files, Error *error)
{
    for (int64_t i = 0; i < files->paths.count; i++)
        if (!staged_publish(files->files[i], error))
            return false;
    return true;
}

void list_files_close(ListFiles *files)
{
    for (int64_t i = 0; i < files->paths.count; i++)
        staged_close(files->files[i]);
    arena_free(&files->arena);
}
