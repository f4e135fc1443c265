// Writes a result as one JSON object on one line.
#include "io/common/text.h"
#include "io/matrix/writer.h"

#include <inttypes.h>
#include <math.h>

#define OPENING "{\"format\":1,\"input\":"

void json_put_heading(FILE *file, const Heading *heading)
{
    fputs(OPENING, file);
    if (heading->input_count == 1)
        put_json_string(file, heading->inputs[0]);
    else
        put_json_strings(file, heading->inputs, heading->input_count);
    const NoiseSource *source = heading->noise_source;
    fprintf(file,
            ",\"ddof\":%d,\"noise\":\"%s\",\"grouping\":\"%s\",\"scaled\":%s,\"shrinkage\":", heading->ddof,
            noise_names[source ? source->direction : heading->noise], grouping_names[heading->grouping],
            heading->scaled ? "true" : "false");
    put_short_number(file, heading->shrinkage);
    if (source)
        put_json_text(file, "noise_stats", source->stats);
    put_json_bands(file, "bands", heading->source_bands, heading->bands, NULL, true);
    put_json_bands(file, "dead_bands", heading->source_bands, heading->bands, heading->live, false);
    put_json_list(file, "wavelengths", heading->wavelengths, heading->bands);
}

void json_put_class_name(FILE *file, const Heading *heading, int64_t label)
{
    if (class_name(heading->names, label))
        put_json_text(file, "name", class_name(heading->names, label));
}

static void put_plume_settings(FILE *file, const PlumeSummary *plume)
{
    const Settings *settings = plume->settings;
    put_json_text(file, "description", plume->description);
    put_json_text(file, "absorption", plume->absorption);
    put_json_text(file, "noise_model", settings->noise_model);
    put_json_text(file, "filter", filter_names[settings->filter]);
    if (settings->filter == GAS_SPARSE)
        fprintf(file, ",\"iterations\":%" PRId64, settings->iterations);
    fprintf(file, ",\"albedo\":%s,\"shrinkage\":", settings->albedo ? "true" : "false");
    if (settings->shrinkage == SHRINKAGE_AUTO)
        fputs("\"auto\"", file);
    else
        put_short_number(file, settings->shrinkage);
    put_json_text(file, "grouping", grouping_names[plume->header->grouping]);
    fprintf(file, ",\"columns\":%" PRId64, plume->header->column_width);
}

static void put_figure(FILE *file, const char *before, const char *key, double value)
{
    fprintf(file, "%s\"%s\":", before, key);
    put_json_number(file, value);
}

static void put_air_mass(FILE *file, AirMass air_mass)
{
    if (!air_mass.origin) {
        put_json_text(file, "air_mass", NULL);
        return;
    }
    put_figure(file, ",\"air_mass\":{", "value", air_mass.value);
    put_figure(file, ",", "sun_zenith", air_mass.sun_zenith);
    put_figure(file, ",", "view_zenith", air_mass.view_zenith);
    put_json_text(file, "from", air_mass.origin);
    putc('}', file);
}

static void put_plume_list(FILE *file, const PlumeList *list)
{
    put_figure(file, ",", "pixel_size", list->pixel_size ? list->pixel_size : NAN);
    put_figure(file, ",", "wind", list->wind ? list->wind : NAN);
    put_figure(file, ",", "molar_mass", list->molar_mass);
    fputs(",\"plumes\":[", file);
    for (int64_t i = 0; i < list->count; i++) {
        fputs(i ? "," : "", file);
        for (int field = 0; field < PLUME_FIELDS; field++)
            if (plume_field_name(list, field))
                put_figure(file, field ? "," : "{", plume_field_name(list, field),
                           plume_field(list, i, field, 1));
        putc('}', file);
    }
    putc(']', file);
}

void json_put_plume(FILE *file, const PlumeSummary *plume)
{
    const SumsHeader *header = plume->header;
    fputs(OPENING, file);
    put_json_string(file, header->origin);
    put_plume_settings(file, plume);
    put_air_mass(file, plume->air_mass);
    if (plume->list)
        put_plume_list(file, plume->list);
    put_json_bands(file, "bands", header->source_bands, header->bands, NULL, true);
    put_json_list(file, "wavelengths", header->wavelengths, header->bands);
    fputs(",\"groups\":[", file);
    for (int64_t i = 0; i < header->groups; i++) {
        const GasSummary *group = &plume->groups[i];
        fprintf(file, "%s{\"id\":%" PRId64 ",\"count\":%" PRId64, i ? "," : "", header->ids[i], group->count);
        put_figure(file, ",", "noise", group->noise);
        put_figure(file, ",", "shrinkage", group->shrinkage);
        putc('}', file);
    }
    fprintf(file, "],\"masked\":%" PRId64, plume->masked);
}

void json_put_facts(const MatrixFile *out)
{
    FILE *file = out->file;
    const Facts *facts = out->facts;
    record_put_json(file, &out->record);
    if (facts->trimmed)
        fprintf(file, ",\"trimmed\":%" PRId64, facts->trimmed);
    fprintf(file, ",\"count\":%" PRId64 ",\"rejected\":%" PRId64 ",\"device\":", facts->count,
            facts->rejected);
    put_json_string(file, facts->device ? facts->device : "");
    fprintf(file,
            ",\"bytes\":%" PRId64 ",\"seconds\":{\"setup\":%.6f,\"stream\":%.6f,\"total\":%.6f},"
            "\"peak_bytes\":{\"host\":%" PRId64 ",\"gpu\":%" PRId64 "}}",
            facts->bytes, facts->setup_seconds, facts->stream_seconds, facts->total_seconds,
            facts->host_bytes, facts->gpu_bytes);
}

void json_put_failure(FILE *file, const char *input, const Error *failure)
{
    fputs(OPENING, file);
    put_json_string(file, input);
    fprintf(file, ",\"status\":%d,\"error\":", (int)failure->status);
    Error plain = *failure;
    terms_extract(plain.text);
    put_json_string(file, plain.text);
    fputs("}\n", file);
}

static bool json_begin(MatrixFile *out, Error *error)
{
    (void)error;
    json_put_heading(out->file, out->heading);
    if (out->heading->grouping != GROUPING_NONE)
        fputs(",\"groups\":[", out->file);
    return true;
}

static void json_add(MatrixFile *out)
{
    const Estimate *estimate = out->estimate;
    const Heading *heading = out->heading;
    FILE *file = out->file;
    const bool grouped = heading->grouping != GROUPING_NONE;
    if (grouped)
        fprintf(file, "%s{\"id\":%" PRId64 ",\"count\":%" PRId64, out->group ? "," : "", estimate->id,
                estimate->count);
    json_put_class_name(file, heading, estimate->id);
    put_json_list(file, "mean", estimate->mean, heading->bands);
    fprintf(file, ",\"%s\":", matrix_names[heading->matrix]);
    put_json_matrix(file, estimate->matrix, heading->bands, heading->bands);
    if (estimate->components) {
        put_json_list(file, "eigenvalues", estimate->eigenvalues, estimate->eigenvalue_count);
        fputs(",\"components\":", file);
        put_json_matrix(file, estimate->components, estimate->component_count, heading->bands);
    }
    if (estimate->spectra) {
        fputs(",\"spectra\":", file);
        put_json_matrix(file, estimate->spectra, estimate->component_count, heading->bands);
    }
    if (grouped)
        putc('}', file);
}

static void json_finish(MatrixFile *out)
{
    if (out->heading->grouping != GROUPING_NONE)
        putc(']', out->file);
    json_put_facts(out);
    putc('\n', out->file);
}

void json_write_plume(MatrixFile *out)
{
    json_put_plume(out->file, out->plume);
    json_put_facts(out);
    putc('\n', out->file);
}

const MatrixWriter json_writer = {json_begin, json_add, json_finish};
