// `hsicov plume`.
#include "engine/plume/plume.h"
#include "app/commands.h"
#include "app/scoring.h"
#include "io/gas/list_files.h"

static bool check_outputs(Paths outputs, Error *error)
{
    for (int64_t i = 0; i < outputs.count; i++) {
        const Format format = format_of(outputs.items[i]);
        if (format == FORMAT_PNG)
            return FAIL(error, STATUS_OPTIONS, "%s: give --preview in place of -o for a picture of the map",
                        outputs.items[i]);
        if (!names_raster(outputs.items[i]) && !names_plume_list(outputs.items[i]) && format != FORMAT_JSON &&
            format != FORMAT_HTML)
            return FAIL(error, STATUS_OPTIONS,
                        "%s: this command writes a raster (.img or .tif), a report (.html or .json), "
                        "or a list of plumes (.csv, .geojson or .gpkg)",
                        outputs.items[i]);
    }
    return true;
}

static bool map_and_report(Item *item, ResultFiles *reports, RasterFiles *rasters, Error *error)
{
    Context *context = &item->invocation->context;
    Plume plume = {0};
    ListFiles lists;
    bool ok = list_files_open(&lists, item->outputs.paths, rasters->writing, error);
    const PlumeRequest request = {.needs_masses = lists.paths.count, .needs_outlines = lists.has_outlines};
    if (!rasters->sink.beside && lists.paths.count)
        rasters->sink.beside = lists.paths.items[0];
    ok = ok && plume_run(context, &item->input, request, &rasters->sink, &plume, error);
    if (ok) {
        const PlumeSummary summary = plume_summary(&plume, context, &item->input);
        ok = result_files_write_plume(reports, &summary, &context->facts, error) &&
             list_files_write(&lists, &summary, &plume.locator, rasters->writing.sync, error);
    }
    ok = ok && raster_files_publish(rasters, error);
    ok = ok && result_files_publish(reports, error);
    ok = ok && list_files_publish(&lists, error);
    list_files_close(&lists);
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
