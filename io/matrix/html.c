// Writes the report, which is the page in report/ with the run's figures in it as JSON.
#include "base/numbers.h"
#include "core/coverage.h"
#include "io/common/text.h"
#include "io/matrix/writer.h"
#include "io/picture/palette.h"

#include <inttypes.h>
#include <math.h>

// The page before and after its data, from report/embed.cmake.
extern const unsigned char report_head[], report_tail[];

enum { MOST_MEGABYTES = 100 }; // a browser takes seconds over that much
enum { MOST_LOADINGS = 12 };

// A group takes its lower triangle as float32 in base64, and three lists of numbers.
static double group_megabytes(int64_t bands)
{
    return (double)bands * ((double)(bands + 1) / 2 * 16 / 3 + 80) / 1e6;
}

static void put_palette(FILE *file, const char *key, const Palette *palette)
{
    fprintf(file, ",\"%s\":[", key);
    for (int i = 0; i < PALETTE_STOPS; i++) {
        const uint8_t *stop = palette->stops[i];
        fprintf(file, "%s[%d,%d,%d]", i ? "," : "", stop[0], stop[1], stop[2]);
    }
    putc(']', file);
}

static void put_style(FILE *file)
{
    fprintf(file, ",\"grey\":%d", PALETTE_GREY);
    put_palette(file, "palette", &correlation_palette);
    put_palette(file, "score_palette", &score_palette);
}

static void put_diagonal(FILE *file, const char *key, const double *matrix, int64_t bands)
{
    fprintf(file, ",\"%s\":[", key);
    for (int64_t band = 0; band < bands; band++) {
        fputs(band ? "," : "", file);
        put_json_number(file, matrix[band * bands + band]);
    }
    putc(']', file);
}

static void put_model(FILE *file, const Heading *heading)
{
    const ModelHeading *model = &heading->model;
    if (model->scores)
        fprintf(file, ",\"model\":\"%s\",\"matrix\":\"%s\"", model->scores, matrix_names[heading->matrix]);
    if (model->window.outer)
        fprintf(file, ",\"window\":[%" PRId64 ",%" PRId64 "]", model->window.inner, model->window.outer);
    if (model->noise)
        put_diagonal(file, "noise_variance", model->noise, heading->bands);
    if (model->target)
        put_json_list(file, "target", model->target, heading->bands);
}

static bool html_begin(MatrixFile *out, Error *error)
{
    const Heading *heading = out->heading;
    const double megabytes = (double)heading->groups * group_megabytes(heading->bands);
    if (megabytes > MOST_MEGABYTES)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: the report would take %.0f MB, and the limit is %d MB (%.0f groups of %" PRId64
                    " bands); use fewer groups or ⟦--bands⟧, or write .npy",
                    out->path, ceil(megabytes), MOST_MEGABYTES,
                    floor(MOST_MEGABYTES / group_megabytes(heading->bands)), heading->bands);
    FILE *file = out->file;
    fputs((const char *)report_head, file);
    json_put_heading(file, heading);
    put_style(file);
    put_model(file, heading);
    if (heading->stats_exclude)
        fputs(",\"stats_exclude\":true", file);
    fputs(",\"groups\":[", file);
    out->state = arena_alloc(out->arena, heading->bands, sizeof(float), error);
    return out->state;
}

static void put_base64(FILE *file, const unsigned char *bytes, int64_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int64_t at = 0; at < size; at += 3) {
        const int64_t count = min64(size - at, 3);
        uint32_t bits = 0;
        for (int i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (int i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', file);
    }
}

static void put_triangle(FILE *file, const double *matrix, int64_t bands, float *row)
{
    for (int64_t i = 0; i < bands; i++) {
        for (int64_t j = 0; j <= i; j++)
            row[j] = (float)matrix[i * bands + j];
        fputs(i ? ",\n\"" : "\"", file);
        put_base64(file, (const unsigned char *)row, (i + 1) * (int64_t)sizeof *row);
        putc('"', file);
    }
}

static void put_components(FILE *file, const Estimate *estimate, int64_t bands)
{
    fprintf(file, ",\"components\":{\"kept\":%" PRId64 ",\"eigenvalues\":", estimate->component_count);
    put_json_numbers(file, estimate->eigenvalues, estimate->eigenvalue_count);
    fputs(",\"loadings\":", file);
    put_json_matrix(file, estimate->components, min64(estimate->component_count, MOST_LOADINGS), bands);
    putc('}', file);
}

static void html_add(MatrixFile *out)
{
    const Estimate *estimate = out->estimate;
    FILE *file = out->file;
    const int64_t bands = out->heading->bands;
    fprintf(file, "%s\n{\"id\":%" PRId64 ",\"count\":%" PRId64 ",\"rank\":%" PRId64 ",\"condition\":",
            out->group ? "," : "", estimate->id, estimate->count, out->diagnosis->rank);
    put_json_number(file, out->diagnosis->condition);
    json_put_class_name(file, out->heading, estimate->id);
    put_json_list(file, "mean", estimate->mean, bands);
    put_diagonal(file, "variance", estimate->covariance, bands);
    if (estimate->components)
        put_components(file, estimate, bands);
    if (out->diagnosis->unexplained)
        put_json_list(file, "unexplained", out->diagnosis->unexplained, bands);
    fputs(",\"eigenvalues\":", file); // The page needs a list even if it is empty.
    put_json_numbers(file, out->diagnosis->eigenvalues, out->diagnosis->eigenvalue_count);
    fputs(",\"correlation\":[\n", file);
    put_triangle(file, out->diagnosis->correlation, bands, out->state);
    fputs("]}", file);
}

// Each part with no `previous` starts a cube, in the order of the heading's inputs.
static void put_parts(FILE *file, const Sums *sums)
{
    fputs(",\"parts\":[", file);
    for (int64_t i = 0; i < sums->part_count; i++) {
        const Coverage *part = &sums->parts[i];
        fprintf(file,
                "%s\n{\"previous\":%" PRId64 ",\"masked\":%" PRId64 ",\"chosen\":%" PRId64
                ",\"seen\":%" PRId64 "}",
                i ? "," : "", part->previous, coverage_masked(part, sums->header.noise), part->counts.chosen,
                min64(part->counts.seen, part->counts.chosen));
    }
    putc(']', file);
}

static void put_shades(FILE *file, const Thumbnail *scores, int64_t index)
{
    uint8_t shades[THUMBNAIL_SIDE];
    for (int64_t line = 0; line < scores->lines; line++) {
        thumbnail_shades(scores, index, line, shades);
        fputs(line ? ",\n\"" : "\"", file);
        put_base64(file, shades, scores->samples);
        putc('"', file);
    }
}

static void put_scores(FILE *file, const Thumbnail *scores)
{
    fprintf(file, ",\"scores\":{\"line\":%" PRId64 ",\"sample\":%" PRId64 ",\"step\":%" PRId64 ",\"bands\":[",
            scores->window.line + 1, scores->window.sample + 1, scores->step);
    for (int64_t index = 0; index < scores->band_count; index++) {
        const ThumbnailBand *band = &scores->bands[index];
        fputs(index ? ",\n{\"name\":" : "\n{\"name\":", file);
        put_json_string(file, band->name);
        put_json_list(file, "range", (const double[]){band->low, band->high}, 2);
        fputs(",\"shades\":[\n", file);
        put_shades(file, scores, index);
        fputs("]}", file);
    }
    putc(']', file);
    put_json_text(file, "cube", scores->cube);
    fprintf(file, ",\"denoised\":%s}", scores->shown == SHOWN_SPECTRA ? "true" : "false");
}

static void put_class_colours(FILE *file)
{
    fputs(",\"class_colours\":[", file);
    for (int shade = 0; shade <= CLASS_SHADES; shade++) {
        const Colour colour = class_colour(shade);
        fprintf(file, "%s[%d,%d,%d]", shade ? "," : "", colour.rgb[0], colour.rgb[1], colour.rgb[2]);
    }
    putc(']', file);
}

static void put_confusion(FILE *file, const int64_t *counts, int64_t classes)
{
    fputs(",\"confusion\":[[", file);
    for (int64_t i = 0; i < classes * classes; i++)
        fprintf(file, "%s%" PRId64, i % classes ? "," : i ? "],\n[" : "", counts[i]);
    fputs("]]", file);
}

static void end_page(const MatrixFile *out)
{
    if (out->scores && out->scores->band_count)
        put_scores(out->file, out->scores);
    if (out->scores && out->scores->band_count && out->scores->shown == SHOWN_CLASSES)
        put_class_colours(out->file);
    json_put_facts(out);
    fputs((const char *)report_tail, out->file);
}

static void html_finish(MatrixFile *out)
{
    putc(']', out->file);
    if (out->sums)
        put_parts(out->file, out->sums);
    if (out->heading->model.confusion && out->heading->groups <= MOST_CONFUSED_CLASSES)
        put_confusion(out->file, out->heading->model.confusion, out->heading->groups);
    end_page(out);
}

// Writes the line, the first sample and the length of each run of each plume's pixels.
static void put_outlines(FILE *file, const PlumeList *list)
{
    fputs(",\"outlines\":[", file);
    for (const FoundPlume *plume = list->items; plume < list->items + list->count; plume++) {
        fputs(plume > list->items ? ",\n[" : "\n[", file);
        for (int64_t i = 0; i < plume->run_count; i++)
            fprintf(file, "%s[%d,%d,%d]", i ? "," : "", plume->runs[i].line + 1, plume->runs[i].sample + 1,
                    plume->runs[i].samples);
        putc(']', file);
    }
    putc(']', file);
}

void html_write_plume(MatrixFile *out)
{
    fputs((const char *)report_head, out->file);
    json_put_plume(out->file, out->plume);
    if (out->plume->list)
        put_outlines(out->file, out->plume->list);
    put_style(out->file);
    end_page(out);
}

const MatrixWriter html_writer = {html_begin, html_add, html_finish};
