#include "io/picture/png.h"

#include "core/legend.h"
#include "io/picture/palette.h"

#include <arpa/inet.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK_BYTES = 32768, COLOUR_TYPE_PALETTE = 3, COLOUR_TYPE_RGBA = 6, FILTER_NONE = 0 };

struct Png {
    FILE *file;
    int64_t line_bytes, lines_left;
    z_stream zlib;
    uint8_t chunk[CHUNK_BYTES];
};

static void put_chunk(FILE *file, const char *type, const void *bytes, uint32_t size)
{
    const uLong crc = crc32(crc32(0, (const Bytef *)type, 4), bytes, size);
    fwrite(&(uint32_t){htonl(size)}, 4, 1, file);
    fwrite(type, 1, 4, file);
    fwrite(bytes, 1, size, file);
    fwrite(&(uint32_t){htonl((uint32_t)crc)}, 4, 1, file);
}

static void put_preamble(FILE *file, const PngLayout *layout)
{
    fputs("\x89PNG\r\n\x1a\n", file);
    uint8_t header[13] = {[8] = 8, [9] = layout->palette ? COLOUR_TYPE_PALETTE : COLOUR_TYPE_RGBA};
    memcpy(header, (uint32_t[]){htonl((uint32_t)layout->width), htonl((uint32_t)layout->height)}, 8);
    put_chunk(file, "IHDR", header, sizeof header);
    if (layout->palette)
        put_chunk(file, "PLTE", layout->palette, 3 * (uint32_t)layout->colours);
    if (layout->palette && layout->first_is_clear)
        put_chunk(file, "tRNS", &(uint8_t){0}, 1);
}

// With its memory in the arena, zlib needs no clean-up when an output is abandoned.
static void *zlib_alloc(void *arena, uInt count, uInt size)
{
    return arena_alloc(arena, count, size, &(Error){0});
}

static void zlib_free(void *arena, void *block)
{
    (void)arena, (void)block;
}

Png *png_start(FILE *file, const PngLayout *layout, Arena *arena, Error *error)
{
    Png *png = arena_alloc(arena, 1, sizeof *png, error);
    if (!png)
        return NULL;
    png->file = file;
    png->line_bytes = layout->width * (layout->palette ? 1 : 4);
    png->lines_left = layout->height;
    png->zlib = (z_stream){.zalloc = zlib_alloc, .zfree = zlib_free, .opaque = arena};
    const int strategy = layout->is_noisy ? Z_RLE : Z_DEFAULT_STRATEGY;
    if (deflateInit2(&png->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, 8, strategy) != Z_OK) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    put_preamble(file, layout);
    return png;
}

static void put_compressed(Png *png, const uint8_t *bytes, int64_t size, int flush)
{
    png->zlib.next_in = bytes;
    png->zlib.avail_in = (uInt)size;
    do {
        png->zlib.next_out = png->chunk;
        png->zlib.avail_out = CHUNK_BYTES;
        deflate(&png->zlib, flush);
        if (png->zlib.avail_out < CHUNK_BYTES)
            put_chunk(png->file, "IDAT", png->chunk, CHUNK_BYTES - png->zlib.avail_out);
    } while (!png->zlib.avail_out);
}

void png_put_line(Png *png, const uint8_t *pixels)
{
    png->lines_left--;
    put_compressed(png, &(uint8_t){FILTER_NONE}, 1, Z_NO_FLUSH);
    put_compressed(png, pixels, png->line_bytes, png->lines_left ? Z_NO_FLUSH : Z_FINISH);
    if (!png->lines_left)
        put_chunk(png->file, "IEND", "", 0);
}

// A heat map starts its palette with the first colour of the correlation's. A preview has the first of the
// scores' or the classes' after the transparent one, or else has no palette and is compressed by run lengths.
bool png_is_own(const char *start)
{
    enum { COLOUR_TYPE_AT = 25, SECOND_CHUNK_AT = 37, RGB = 3 };
    const char *chunk = start + SECOND_CHUNK_AT, *colours = chunk + strlen("PLTE");
    if (memcmp(chunk, "PLTE", 4) == 0)
        return memcmp(colours, correlation_palette.stops[0], RGB) == 0 ||
               memcmp(colours + RGB, score_palette.stops[0], RGB) == 0 ||
               memcmp(colours + RGB, class_colour(1).rgb, RGB) == 0;
    return start[COLOUR_TYPE_AT] == COLOUR_TYPE_RGBA && memcmp(chunk, "IDAT\x78\x01", 6) == 0;
}
