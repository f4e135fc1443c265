// `hsicov info`: what would be read of a cube and the plan, or what an .hcs file's sums are of.
#include "app/commands.h"
#include "app/info_json.h"
#include "app/outputs.h"
#include "app/tally.h"
#include "base/redact.h"
#include "core/coverage.h"
#include "engine/covariance.h"
#include "io/common/format.h"
#include "io/hcs/sums_file.h"
#include "io/result_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_nodata(const Cube *cube, const Nodata *nodata)
{
    printf("ignore value: ");
    for (int i = 0; i < nodata->fill.count; i++)
        printf("%s%.15Lg%s", i ? ", " : "", nodata->fill.values[i],
               fill_bits(cube->type, nodata->fill.values[i]).held ? "" : " (which this type cannot hold)");
    if (nodata->band_fill)
        printf("one for each band");
    else if (nodata->default_fill != 0)
        printf("%s%Lg (the format's default)", nodata->fill.count ? ", " : "", nodata->default_fill);
    else if (!nodata->fill.count)
        printf("none");
    printf("%s\n", nodata->fill_needs_all_bands ? ", where every band has it" : "");
    if (nodata->min.given || nodata->max.given)
        printf("valid range:  %.10Lg to %.10Lg\n", nodata->min.given ? nodata->min.value : -INFINITY,
               nodata->max.given ? nodata->max.value : INFINITY);
    if (nodata->mask)
        printf("mask:         the file's own\n");
}

static void print_extremes(const double *values, int64_t count, const char *units)
{
    double min = INFINITY, max = 0;
    for (int64_t i = 0; i < count; i++)
        if (values[i] > 0) { // an unused band has 0
            min = fmin(min, values[i]);
            max = fmax(max, values[i]);
        }
    printf("%g to %g %s", fmin(min, max), max, units);
}

static void print_bands(const Cube *cube, bool scaled)
{
    if (cube->wavelengths) {
        printf("wavelengths:  ");
        print_extremes(cube->wavelengths, cube->bands, cube->fwhm ? "nm, " : "nm\n");
    }
    if (cube->wavelengths && cube->fwhm)
        print_extremes(cube->fwhm, cube->bands, "nm wide\n");
    const BandScaling first = cube_scaling(cube, 0);
    if (cube_has_scaling(cube))
        printf("scale:        stored x %g + %g in band 1, %s\n", first.gain / first.factor,
               first.offset / first.factor, scaled ? "which is applied" : "with --scaled");
}

static void print_path(const char *title, const char *path)
{
    char *redacted = redact_copy_to_show(&path);
    printf("%-14s%s", title, path);
    free(redacted);
}

static void print_cube(const Input *input)
{
    const Cube *cube = &input->source->cube;
    const double bytes =
        (double)(cube->lines * cube->samples) * (double)(cube->bands * type_bytes(cube->type));
    print_path("cube:", cube->path);
    putchar('\n');
    print_path("data:", cube->files[0]);
    printf(" (%s)\n", cube->format);
    if (cube->product)
        printf("product:      %s\n", cube->product);
    if (cube->variable)
        printf("variable:     %s\n", cube->variable);
    printf("shape:        %" PRId64 " lines x %" PRId64 " samples x %" PRId64 " bands, %s, %s, %.3g GB\n",
           cube->lines, cube->samples, cube->bands, type_name(cube->type), interleave_name(cube->interleave),
           bytes / 1e9);
    if (cube->chunk_lines * cube->chunk_samples > 1)
        printf("chunks:       %" PRId64 " lines x %" PRId64 " samples\n", cube->chunk_lines,
               cube->chunk_samples);
    print_bands(cube, header_applies_scale(&input->header, TOGGLE_AUTO));
    print_nodata(cube, &input->selection.nodata);
}

// Prints the bands in brackets, and ends the line.
static void print_band_list(const SumsHeader *header)
{
    bool all[MAX_BANDS];
    char bands[400];
    memset(all, true, sizeof all);
    format_bands(header, all, true, bands, sizeof bands);
    printf(" (%s)\n", bands);
}

// `bad` has a flag for each band of the header.
static void print_bad_bands(const SumsHeader *header, const bool *bad)
{
    char list[400];
    format_bands(header, bad, true, list, sizeof list);
    if (*list)
        printf("bad bands:    %s\n", list);
}

static void print_window(Window window)
{
    printf("lines %" PRId64 "-%" PRId64 ", samples %" PRId64 "-%" PRId64, window.line + 1,
           window.line + window.lines, window.sample + 1, window.sample + window.samples);
}

static void print_choice(const Input *input, const bool *bad)
{
    const SumsHeader *header = &input->header;
    printf("chosen:       ");
    print_window(input->selection.bounds);
    printf(", %" PRId64 " bands", header->bands);
    print_band_list(header);
    print_bad_bands(header, bad);
    if (header->grouping != GROUPING_NONE)
        printf("groups:       %" PRId64 "\n", header->groups);
    printf("arithmetic:   %s\n", arithmetic_name(header->arithmetic));
}

static bool describe_input(Invocation *invocation, const Input *input, Arena *arena, Error *error)
{
    const Options *options = &invocation->options;
    bool bad[MAX_BANDS];
    for (int64_t band = 0; band < input->header.bands; band++)
        bad[band] = input->selection.good && !input->selection.good[input->header.source_bands[band]];
    input_announce(input, &invocation->context);
    if (!outputs_print(options)) {
        print_cube(input);
        print_choice(input, bad);
    }
    ResultFiles files = result_files(options->outputs);
    PlanText plan;
    RunRecord record;
    if (!console_flush(error) ||
        !covariance_plan(&invocation->context, input, options->checkpoint, &files.sink, &plan, error) ||
        !provenance_record(&invocation->context.provenance, &record, arena, error))
        return false;
    if (outputs_print(options))
        info_json_cube(input, bad, plan.text, &record);
    else
        printf("plan:         %s\n", plan.text);
    return true;
}

static bool print_input(Invocation *invocation, const char *path, Error *error)
{
    Input input;
    const bool ok = input_open(&input, &invocation->context, path, error) &&
                    describe_input(invocation, &input, &input.arena, error);
    input_close(&input);
    return ok;
}

static bool count_pixels(const SumsFile *file, Sums *sums, int64_t *count, Error *error)
{
    const Addend stored = sums_addend(file);
    if (!sums_hold(sums, 1, error))
        return false;
    for (int64_t group = 0; group < sums->header.groups; group++) {
        if (!stored.read(stored.user, group, sums->moments, error))
            return false;
        *count += moments_count(sums->moments);
    }
    return true;
}

static void print_header(const SumsHeader *header)
{
    printf("bands:        %" PRId64 " of %" PRId64, header->bands, header->cube_bands);
    print_band_list(header);
    if (header->wavelengths)
        printf("wavelengths:  %g to %g nm\n", header->wavelengths[0], header->wavelengths[header->bands - 1]);
    if (header->grouping == GROUPING_CLASSES)
        printf("groups:       %" PRId64 " classes\n", header->groups);
    if (header->grouping == GROUPING_COLUMNS)
        printf("groups:       %" PRId64 ", of --columns %" PRId64 "\n", header->groups, header->column_width);
    if (header->trim > 0)
        printf("trim:         %g\n", header->trim);
    if (header->noise != NOISE_NONE)
        printf("noise:        %s\n", noise_names[header->noise]);
    printf("units:        %s\narithmetic:   %s\n",
           header_applies_scale(header, TOGGLE_AUTO) ? "scaled" : "stored",
           arithmetic_name(header->arithmetic));
}

static void print_parts(const Sums *sums)
{
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        print_path("from:", part->path);
        if (part->identity && part->covered.lines) {
            printf(", ");
            print_window(part->covered);
        }
        putchar('\n');
    }
    Error gap = {0};
    if (!coverage_check_complete(sums, &gap))
        printf("partial:      %s\n", gap.text);
}

static void describe_sums(const Options *options, const char *path, const Sums *sums, int64_t count,
                          const RunRecord *record)
{
    const SumsHeader *header = &sums->header;
    bool bad[MAX_BANDS] = {0};
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++)
        for (int64_t band = 0; band < header->bands; band++)
            bad[band] |= part->counts.marks[band] != 0;
    if (outputs_print(options)) {
        info_json_sums(path, sums, bad, count, record);
        return;
    }
    print_path("sums:", path);
    printf("\n%s%" PRId64 "\n", header->noise == NOISE_NONE ? "pixels:       " : "pairs:        ", count);
    print_header(header);
    print_bad_bands(header, bad);
    print_parts(sums);
}

static bool print_sums_file(const Invocation *invocation, const char *path, Error *error)
{
    SumsFile file;
    Sums sums = {0};
    Arena arena = {0};
    RunRecord record;
    int64_t count = 0;
    if (sums_open(path, &file, NULL, &sums, error) && count_pixels(&file, &sums, &count, error) &&
        provenance_record(&invocation->context.provenance, &record, &arena, error))
        describe_sums(&invocation->options, path, &sums, count, &record);
    arena_free(&arena);
    sums_free(&sums);
    return !error->status;
}

bool run_info(Invocation *invocation, Error *error)
{
    const Paths inputs = invocation->options.inputs;
    const WarningMark mark = invocation->context.provenance.mark;
    for (int64_t i = 0; i < inputs.count; i++) {
        const char *path = inputs.items[i];
        if (!context_go_on(&invocation->context, 0, error))
            return false;
        if ((i || (invocation->row && invocation->row->span.start > 0)) &&
            !outputs_print(&invocation->options))
            putchar('\n');
        const bool printed = format_of(path) == FORMAT_SUMS ? print_sums_file(invocation, path, error)
                                                            : print_input(invocation, path, error);
        invocation->context.provenance.mark = mark;
        if (!printed && !invocation->row)
            print_failure_line(invocation, path, error, error);
        if (!console_flush(error) || !printed)
            return false;
    }
    return true;
}
