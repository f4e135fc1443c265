#include "gpu/card_array.h"

#include "core/memory_source.h"

#include <stdlib.h>

// Describes a stage over a window. Before its first stage, a queue waits for the caller's stream and gets the
// list of bands. Inspections do so every time, as a pass that only inspects never calls card_begin.
static ArrayStep step_over(Launcher *launcher, Queue queue, ArrayStage stage, CardWindow where, int64_t bands)
{
    const CardArray *array = where.array;
    const Window window = where.window;
    channel_note(launcher->channel, "reading the array");
    const bool is_first = queue == QUEUE_INSPECT || launcher->followed[queue] != array;
    launcher->followed[queue] = array;
    if (is_first)
        CALL(launcher->channel, follow, queue, array->first, array->stream);
    int64_t *chosen = where.bands ? (void *)(launcher->memory + launcher->layout->chosen_bands) : NULL;
    if (is_first && chosen)
        CALL(launcher->channel, upload, queue, chosen, where.bands, bands * (int64_t)sizeof *chosen);
    return (ArrayStep){.stage = stage,
                       .corner = (char *)array->first + window.line * array->steps.line +
                                 window.sample * array->steps.sample,
                       .steps = array->steps,
                       .half = array->half,
                       .lines = (uint32_t)window.lines,
                       .samples = (uint32_t)window.samples,
                       .bands = (uint32_t)bands,
                       .chosen = chosen,
                       .rule.type = launcher->layout->step.type,
                       .strides = dense_strides(memory_interleave(array->steps), window, bands)};
}

void *card_inspect(Launcher *launcher, int worker, char *host, const Inspection *inspection, int event)
{
    Channel *channel = launcher->channel;
    const CardLayout *layout = launcher->layout;
    const InspectionRoom room = layout->inspection;
    char *device = launcher->memory + layout->inspections + worker * room.end;
    const int64_t pixels = inspection->where.window.lines * inspection->where.window.samples;
    ArrayStep step = step_over(launcher, QUEUE_INSPECT, ARRAY_JUDGE, inspection->where, layout->step.bands);
    int64_t answer = 0, bytes = room.reports;
    if (inspection->kind == INSPECT_SPECTRUM) {
        step.stage = ARRAY_READ;
        step.block = device;
    } else if (inspection->kind == INSPECT_BANDS) {
        step.rule = *inspection->rule;
        step.by_band = (void *)device;
        step.weights = (void *)(device + room.weights);
        CALL(channel, upload, QUEUE_INSPECT, device, memset(host, 0, (size_t)bytes), bytes);
        CALL(channel, upload, QUEUE_INSPECT, device + room.weights,
             memcpy(host + room.weights, inspection->weights, (size_t)pixels), pixels);
    } else {
        answer = room.reports;
        bytes = (int64_t)sizeof(PixelReports) + pixels * (int64_t)sizeof(PixelReport);
        step.rule = *inspection->rule;
        step.reports = (void *)(device + answer);
        step.counts_likely = inspection->likely;
        step.likely = inspection->likely ? *inspection->likely : (BitRange){0};
        step.finds_near_misses = inspection->finds_near_misses;
        ArrayStep digest = step;
        digest.stage = ARRAY_DIGEST;
        CALL(channel, launch_on_array, QUEUE_INSPECT, &digest);
    }
    CALL(channel, launch_on_array, QUEUE_INSPECT, &step);
    CALL(channel, download, QUEUE_INSPECT, host + answer, device + answer, bytes);
    CALL(channel, record, QUEUE_INSPECT, event);
    return host + answer;
}

int64_t card_read_array(Launcher *launcher, const Block *block, char *room)
{
    ArrayStep step =
        step_over(launcher, QUEUE_COPY, ARRAY_READ, block->on_card, launcher->layout->step.bands);
    const int64_t size = type_bytes(step.rule.type);
    const bool list_fits = (step.lines == 1 || step.steps.line == step.strides.line * size) &&
                           step.steps.sample == step.strides.sample * size;
    const bool in_place =
        list_fits && !step.half && !step.chosen && llabs(step.steps.band / size) <= INT32_MAX;
    launcher->step.values = in_place ? step.corner : room;
    if (in_place)
        return step.steps.band / size;
    step.block = room;
    CALL(launcher->channel, launch_on_array, QUEUE_COPY, &step);
    return step.strides.band;
}

void card_blank_raster(Launcher *launcher, const Block *block)
{
    if (block->pixel_count == block->window.lines * block->window.samples)
        return;
    const ArrayStep step =
        step_over(launcher, QUEUE_COMPUTE, ARRAY_BLANK, block->raster, output_count(&launcher->step));
    CALL(launcher->channel, launch_on_array, QUEUE_COMPUTE, &step);
}

void card_place_scores(Launcher *launcher, const Block *block)
{
    const GpuStep *scored = &launcher->step;
    ArrayStep step = step_over(launcher, QUEUE_COMPUTE, ARRAY_PLACE, block->raster, output_count(scored));
    step.block = scored->scores;
    step.strides = block->strides;
    step.list = scored->slots + scored->list_start;
    step.listed = (uint32_t)block->pixel_count;
    CALL(launcher->channel, launch_on_array, QUEUE_COMPUTE, &step);
}
