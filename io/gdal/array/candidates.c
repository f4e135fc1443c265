#include "io/gdal/array/candidates.h"

#include <cpl_string.h>

void list_append(char *list, size_t room, const char *item)
{
    CPLStrlcat(list, *list ? ", " : "", room);
    CPLStrlcat(list, item, room);
}

void candidates_offer(Candidates *candidates, const void *array, int merit, const char *name,
                      const ArrayShape *shape)
{
    if (merit > candidates->merit) {
        candidates->best = array;
        candidates->merit = merit;
        candidates->ties = 0;
    }
    candidates->ties += merit && merit == candidates->merit;
    char sizes[SHAPE_TEXT_BYTES];
    format_shape(shape, sizes);
    list_append(candidates->list, sizeof candidates->list, CPLSPrintf("%.1000s (%s)", name, sizes));
}

const void *candidates_choose(const Candidates *candidates, const char *path, const SourceHints *hints,
                              Error *error)
{
    if (candidates->ties == 1)
        return candidates->best;
    // --variable applies only to the cube, so a mask's array is named after a #.
    const Status status = hints->layer ? STATUS_FILE : STATUS_OPTIONS;
    const char *cure = hints->layer ? "as FILE#NAME, name" : "give ⟦--variable⟧";
    if (candidates->ties)
        error_set(error, status, "%s: holds several arrays that could be meant; %s one of %s", path, cure,
                  candidates->list);
    else if (hints->variable)
        error_set(error, status, "%s: has no %s named '%s'; %s one of %s", path,
                  hints->layer ? "array" : "cube", hints->variable, cure, candidates->list);
    else
        error_set(error, STATUS_FILE, "%s: has no array of enough axes, only %s", path, candidates->list);
    return NULL;
}
