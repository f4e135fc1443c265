#include "io/picture/pictures.h"

#include "io/picture/palette.h"
#include "io/picture/png.h"

#include <string.h>

enum { CHANNELS = 3 };

static ThumbnailRequest preview_request(ShownScores shown)
{
    return (ThumbnailRequest){shown, THUMBNAIL_SIDE, CHANNELS};
}

// Either way the pictures add at most about 2 MB to the page.
static ThumbnailRequest report_request(ShownScores shown)
{
    if (shown == SHOWN_DETECTION || shown == SHOWN_CLASSES)
        return (ThumbnailRequest){shown, 1280, 1};
    return (ThumbnailRequest){shown, 512, shown == SHOWN_COMPONENTS ? THUMBNAIL_BANDS : CHANNELS};
}

int64_t pictures_bytes(const PictureRequest *request, Window window)
{
    int64_t bytes = 0;
    if (request->preview)
        bytes += thumbnail_bytes(preview_request(request->shown), window) + PNG_ENCODER_BYTES;
    if (request->report)
        bytes += thumbnail_bytes(report_request(request->shown), window);
    return bytes;
}

bool pictures_begin(Pictures *pictures, const RasterLayout *layout, Error *error)
{
    const PictureRequest *request = &pictures->request;
    Arena *arena = &pictures->arena;
    if (request->report &&
        !thumbnail_begin(&pictures->for_report, report_request(request->shown), layout, arena, error))
        return false;
    pictures->for_report.cube = request->cube;
    if (!request->preview)
        return true;
    pictures->preview = staged_open(request->preview, error);
    return pictures->preview &&
           thumbnail_begin(&pictures->for_preview, preview_request(request->shown), layout, arena, error);
}

static int64_t bands_needed(const Thumbnail *thumbnail)
{
    int64_t bands = 0;
    for (int64_t index = 0; index < thumbnail->band_count; index++)
        bands = max64(bands, thumbnail->bands[index].band + 1);
    return bands;
}

int64_t pictures_bands_needed(const Pictures *pictures)
{
    return max64(bands_needed(&pictures->for_preview), bands_needed(&pictures->for_report));
}

void pictures_add(Pictures *pictures, int64_t band, Window window, const float *scores)
{
    thumbnail_add(&pictures->for_preview, band, window, scores);
    thumbnail_add(&pictures->for_report, band, window, scores);
}

// With two bands, the second is both green and blue.
static void mix_colours(const Thumbnail *thumbnail, int64_t line, uint8_t *pixels)
{
    uint8_t red[THUMBNAIL_SIDE], green[THUMBNAIL_SIDE], blue[THUMBNAIL_SIDE];
    thumbnail_shades(thumbnail, 0, line, red);
    thumbnail_shades(thumbnail, 1, line, green);
    thumbnail_shades(thumbnail, thumbnail->band_count - 1, line, blue);
    for (int64_t i = 0; i < thumbnail->samples; i++) {
        // A dead band of a denoised cube does not hide the other two.
        const bool clear = (red[i] | green[i] | blue[i]) == SHADE_NO_SCORE;
        memcpy(pixels + 4 * i, (uint8_t[]){red[i], green[i], blue[i], clear ? 0 : UINT8_MAX}, 4);
    }
}

static bool write_preview(Pictures *pictures, Error *error)
{
    const Thumbnail *thumbnail = &pictures->for_preview;
    uint8_t palette[SHADE_HIGHEST + 1][CHANNELS] = {0};
    palette_spread(&score_palette, SHADE_HIGHEST, (uint8_t *)palette + sizeof *palette * SHADE_LOWEST);
    for (int shade = 0; thumbnail->shown == SHOWN_CLASSES && shade <= CLASS_SHADES; shade++)
        memcpy(palette[shade], class_colour(shade).rgb, CHANNELS);
    const PngLayout layout = {.width = thumbnail->samples,
                              .height = thumbnail->lines,
                              .palette = thumbnail->band_count == 1 ? (uint8_t *)palette : NULL,
                              .colours = COUNT_OF(palette),
                              .first_is_clear = true,
                              .is_noisy = true};
    Png *png = png_start(staged_file(pictures->preview), &layout, &pictures->arena, error);
    if (!png)
        return false;
    uint8_t pixels[4 * THUMBNAIL_SIDE];
    for (int64_t line = 0; line < thumbnail->lines; line++) {
        if (layout.palette)
            thumbnail_shades(thumbnail, 0, line, pixels);
        else
            mix_colours(thumbnail, line, pixels);
        png_put_line(png, pixels);
    }
    return true;
}

bool pictures_finish(Pictures *pictures, Toggle sync, Error *error)
{
    if (pictures->request.report && !thumbnail_stretch(&pictures->for_report, error))
        return false;
    if (!pictures->request.preview)
        return true;
    if (!thumbnail_stretch(&pictures->for_preview, error) || !write_preview(pictures, error))
        return false;
    return staged_finish(pictures->preview, sync, error);
}

bool pictures_publish(const Pictures *pictures, Error *error)
{
    return !pictures->preview || staged_publish(pictures->preview, error);
}

void pictures_close(Pictures *pictures)
{
    staged_close(pictures->preview);
    arena_free(&pictures->arena);
}
