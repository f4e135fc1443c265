#include "core/gas.h"

#include <stddef.h>

enum { LONGITUDE = 7, LATITUDE, RATE };

const char *plume_field_name(const PlumeList *list, int field)
{
    static const char *const names[PLUME_FIELDS] = {"plume",      "line",     "sample",        "pixels",
                                                    "peak_ppm_m", "mass_kg",  "mass_error_kg", "lon",
                                                    "lat",        "rate_kg_h"};
    const bool present = field == RATE ? list->wind > 0 : field < LONGITUDE || list->located;
    return present ? names[field] : NULL;
}

double plume_field(const PlumeList *list, int64_t index, int field, int origin)
{
    const FoundPlume *plume = &list->items[index];
    const double values[PLUME_FIELDS] = {(double)(index + 1),
                                         (double)(plume->line + origin),
                                         (double)(plume->sample + origin),
                                         (double)plume->pixels,
                                         plume->peak,
                                         plume->mass,
                                         plume->mass_error,
                                         plume->longitude,
                                         plume->latitude,
                                         plume->rate};
    return values[field];
}
