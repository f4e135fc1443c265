#include "engine/pass/strips.h"

#include "engine/pass/live_bands.h"

Strips strips_of(Context *context, const StripRequest *request, const StripPlan *plan)
{
    return (Strips){context, *request, *plan, .strip = request->strip};
}

PlanText strips_describe(const Strips *strips, const char *route)
{
    const StripPlan *plan = &strips->plan;
    const Plan blocks = {plan->threads, strips->request.window.lines, plan->samples,
                         .host_bytes = plan->host_bytes};
    return plan_in_words("cpu", route, &blocks, plan->strips);
}

static bool prepare_reading(const Strips *strips, Strip *strip, Pass *pass, Error *error)
{
    pass->request =
        strip_plan_reading(&strips->request.request, strip, pass->window, strips->plan.reading_bytes);
    return plan_make(&pass->request, &reading_only, &pass->plan, error);
}

bool strips_find_live_bands(const Strips *strips, bool finds_spoilt, PixelCounts *counts, Error *error)
{
    Strip empty = strips->strip;
    Pass pass = {.window = strips->request.window};
    return prepare_reading(strips, &empty, &pass, error) &&
           live_bands_find(strips->context, pass, finds_spoilt, counts, error);
}

static bool go_on_copying(void *user, Error *error)
{
    return context_go_on(user, 0, error);
}

// The copy is made before the strip is allocated, so it may use that share of the budget.
static bool copy_by_strips(Strips *strips, Error *error)
{
    PlanRequest *request = &strips->request.request;
    const Selection *selection = &request->selection;
    const Window window = strips->request.window;
    const int64_t samples = strips->plan.samples;
    if (!strip_file_suits(&selection->source->cube, strips->strip.bands, window, samples))
        return true;
    log_say(&strips->context->log, LEVEL_DETAIL, "%s: copying it by strips to a temporary file",
            selection->source->cube.path);
    const StripCopy copy = {.from = selection->source,
                            .bands = selection->bands,
                            .band_count = strips->strip.bands,
                            .window = window,
                            .strip_samples = samples,
                            .memory = strip_bytes(&strips->strip, window.lines * samples),
                            .go_on = go_on_copying,
                            .user = strips->context};
    strips->copy = strip_file_make(&copy, error);
    if (!strips->copy)
        return false;
    request->selection.source = &strips->copy->source;
    return true;
}

bool strips_open(Strips *strips, const char *route, Error *error)
{
    Context *context = strips->context;
    devices_close_backend(&context->devices);
    log_say(&context->log, LEVEL_DETAIL, "plan: %s", strips_describe(strips, route).text);
    context->facts.device = "cpu";
    context->facts.host_bytes = max64(context->facts.host_bytes, strips->plan.host_bytes);
    if (!copy_by_strips(strips, error))
        return false;
    return strip_allocate(&strips->strip, strips->plan.samples * strips->request.window.lines, &strips->arena,
                          error);
}

void strips_close(Strips *strips)
{
    temp_cube_close(strips->copy);
    arena_free(&strips->arena);
}

Window strips_window_of(const Strips *strips, int64_t first_group, int64_t groups)
{
    Layers layers = strips->request.request.selection.layers;
    layers.ids += first_group;
    layers.groups = groups;
    return layers_columns(&layers, strips->request.window);
}

bool strips_fill_next(Strips *strips, PixelCounts *counts, ProgressSpan span, Error *error)
{
    const int64_t first = strips->end_group;
    strips->end_group = min64(first + strips->plan.groups, strips->request.request.selection.layers.groups);
    Pass pass = {.window = strips_window_of(strips, first, strips->end_group - first), .span = span};
    strip_move(&strips->strip, pass.window);
    strips->strip.work.counts = counts;
    return prepare_reading(strips, &strips->strip, &pass, error) && pass_run(strips->context, &pass, error);
}
