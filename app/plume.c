// `hsicov plume`.
#include "engine/plume/plume.h"
#include "app/commands.h"
#include "app/scoring.h"

static bool check_outputs(Paths outputs, Error *error)
{
    for (int64_t i = 0; i < outputs.count; i++) {
        const Format format = format_of(outputs.items[i]);
        if (format == FORMAT_PNG)
            return FAIL(error, STATUS_OPTIONS, "%s: give --preview in place of -o for a picture of the map",
                        outputs.items[i]);
        if (!names_raster(outputs.items[i]) && format != FORMAT_JSON && format != FORMAT_HTML)
            return FAIL(error, STATUS_OPTIONS,
                        "%s: this command writes a raster (.img or .tif), or a report (.html or .json)",
                        outputs.items[i]);
    }
    return true;
}

static bool map_and_report(Item *item, ResultFiles *reports, RasterFiles *rasters, Error *error)
{
    Context *context = &item->invocation->context;
    Plume plume;
    bool ok = plume_run(context, &item->input, &rasters->sink, &plume, error);
    if (ok) {
        const PlumeSummary summary = plume_summary(&plume, context, &item->input);
        ok = result_files_write_plume(reports, &summary, &context->facts, error);
    }
    ok = ok && raster_files_publish(rasters, error);
    ok = ok && result_files_publish(reports, error);
    plume_free(&plume);
    return ok;
}

static bool run_item(Item *item, Error *error)
{
    input_announce(&item->input, &item->invocation->context);
    return scoring_attempt(item, map_and_report, error);
}

bool run_plume(Invocation *invocation, Error *error)
{
    if (!check_outputs(invocation->options.outputs, error) || !outputs_claim(invocation, OUTPUTS_EACH, error))
        return false;
    return scoring_run_each(invocation, run_item, error);
}
