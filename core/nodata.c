#include "core/nodata.h"

#include <math.h>

bool fill_values_add(FillValues *fill, long double value)
{
    int place = 0;
    while (place < fill->count && fill->values[place] < value)
        place++;
    if (isnan(value) || (place < fill->count && fill->values[place] == value))
        return true;
    if (fill->count == MAX_FILL_VALUES)
        return false;
    for (int i = fill->count; i > place; i--)
        fill->values[i] = fill->values[i - 1];
    fill->values[place] = value;
    fill->count++;
    return true;
}

bool nodata_is_declared(const Nodata *nodata)
{
    return nodata->fill.count || nodata->band_fill || nodata->min.given || nodata->max.given || nodata->mask;
}

Nodata nodata_choose(const Nodata *declared, const NodataChoice *choice, NodataBands bands, Bound min,
                     Bound max)
{
    Nodata nodata = {0};
    if (choice->kind == NODATA_FROM_HEADER)
        nodata = *declared;
    for (int i = 0; i < choice->fill.count; i++)
        fill_values_add(&nodata.fill, choice->fill.values[i]);
    if (bands != NODATA_BANDS_FROM_HEADER)
        nodata.fill_needs_all_bands = bands == NODATA_BANDS_ALL;
    if (min.given && (!nodata.min.given || min.value > nodata.min.value))
        nodata.min = min;
    if (max.given && (!nodata.max.given || max.value < nodata.max.value))
        nodata.max = max;
    return nodata;
}
