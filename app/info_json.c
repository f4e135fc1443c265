#include "app/info_json.h"

#include "core/coverage.h"
#include "io/common/record.h"
#include "io/common/text.h"

#include <inttypes.h>

static void put_count(const char *key, int64_t count)
{
    printf(",\"%s\":%" PRId64, key, count);
}

static void put_flag(const char *key, bool flag)
{
    printf(",\"%s\":%s", key, flag ? "true" : "false");
}

// It keeps every digit of a 64-bit integer.
static void put_stored_value(long double value)
{
    if (isfinite(value) && (double)value != value && value == floorl(value))
        printf("%.0Lf", value);
    else
        put_json_number(stdout, (double)value);
}

static void put_optional(const char *key, bool given, long double value)
{
    printf(",\"%s\":", key);
    put_stored_value(given ? value : NAN);
}

static void put_window(Window window)
{
    printf(",\"window\":{\"lines\":[%" PRId64 ",%" PRId64 "],\"samples\":[%" PRId64 ",%" PRId64 "]}",
           window.line + 1, window.line + window.lines, window.sample + 1, window.sample + window.samples);
}

static void begin(const char *path, const SumsHeader *header, const bool *bad)
{
    fputs("{\"format\":1", stdout);
    put_json_text(stdout, "input", path);
    put_count("band_count", header->cube_bands);
    put_json_bands(stdout, "bands", header->source_bands, header->bands, NULL, true);
    put_json_bands(stdout, "bad_bands", header->source_bands, header->bands, bad, true);
    put_json_text(stdout, "grouping", grouping_names[header->grouping]);
    put_count("group_count", header->groups);
    put_flag("scaled", header_applies_scale(header, TOGGLE_AUTO));
    put_json_text(stdout, "arithmetic", arithmetic_name(header->arithmetic));
}

static void end(const RunRecord *record)
{
    record_put_json(stdout, record);
    puts("}");
}

static void put_nodata(const Nodata *nodata)
{
    fputs(",\"nodata\":[", stdout);
    for (int i = 0; i < nodata->fill.count; i++) {
        fputs(i ? "," : "", stdout);
        put_stored_value(nodata->fill.values[i]);
    }
    putchar(']');
    put_optional("default_nodata", nodata->default_fill != 0, nodata->default_fill);
    put_flag("nodata_for_each_band", nodata->band_fill);
    put_json_text(stdout, "nodata_bands", nodata->fill_needs_all_bands ? "all" : "any");
    put_optional("valid_min", nodata->min.given, nodata->min.value);
    put_optional("valid_max", nodata->max.given, nodata->max.value);
    put_flag("own_mask", nodata->mask);
}

void info_json_cube(const Input *input, const bool *bad, const char *plan, const RunRecord *record)
{
    const Cube *cube = &input->source->cube;
    begin(cube->path, &input->header, bad);
    put_count("lines", cube->lines);
    put_count("samples", cube->samples);
    put_json_text(stdout, "data", cube->files[0]);
    put_json_text(stdout, "file_format", cube->format);
    put_json_text(stdout, "product", cube->product);
    put_json_text(stdout, "variable", cube->variable);
    put_json_text(stdout, "type", type_name(cube->type));
    put_json_text(stdout, "interleave", interleave_name(cube->interleave));
    put_optional("bytes", true,
                 (long double)(cube->lines * cube->samples) * (cube->bands * type_bytes(cube->type)));
    const double chunk[] = {(double)cube->chunk_lines, (double)cube->chunk_samples};
    put_json_list(stdout, "chunks", chunk[0] * chunk[1] > 1 ? chunk : NULL, 2);
    put_json_list(stdout, "wavelengths", cube->wavelengths, cube->bands);
    put_json_list(stdout, "fwhm", cube->fwhm, cube->bands);
    put_json_list(stdout, "gains", cube->gains, cube->bands);
    put_json_list(stdout, "offsets", cube->offsets, cube->bands);
    put_optional("scale_factor", true, cube->scale_factor);
    put_nodata(&input->selection.nodata);
    put_window(input->selection.bounds);
    put_json_text(stdout, "plan", plan);
    end(record);
}

void info_json_sums(const char *path, const Sums *sums, const bool *bad, int64_t count,
                    const RunRecord *record)
{
    const SumsHeader *header = &sums->header;
    begin(path, header, bad);
    put_count("count", count);
    put_json_list(stdout, "wavelengths", header->wavelengths, header->bands);
    put_count("columns", header->column_width);
    put_optional("trim", true, header->trim);
    put_json_text(stdout, "noise", noise_names[header->noise]);
    fputs(",\"parts\":[", stdout);
    for (const Coverage *part = sums->parts; part < sums->parts + sums->part_count; part++) {
        fputs(part > sums->parts ? ",{\"input\":" : "{\"input\":", stdout);
        put_json_string(stdout, part->path);
        if (part->identity && part->covered.lines)
            put_window(part->covered);
        putchar('}');
    }
    putchar(']');
    Error gap = {0};
    const bool complete = coverage_check_complete(sums, &gap);
    terms_extract(gap.text);
    put_json_text(stdout, "partial", complete ? NULL : gap.text);
    end(record);
}
