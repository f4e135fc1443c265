// The size that the header gives is no guide: a whole file may end before the room that it has reserved.
#include "io/gdal/raster/pcidsk_size.h"

#include "base/arena.h"
#include "base/numbers.h"
#include "io/common/file.h"

#include <cpl_conv.h>
#include <inttypes.h>
#include <string.h>

enum { SECTOR = 512, POINTER_BYTES = 32, SEGMENT_HEAD = 1024, IMAGE_LAYER = 2 };

typedef struct {
    const char *path;
    int64_t size, end; // the bytes that the file has, and those that it needs
    Arena arena;
    Error *error;
} PcidskFile;

// Some bytes of the file, as far as it has them.
typedef struct {
    PcidskFile *file;
    const char *bytes;
    int64_t start, size;
    char order; // of binary numbers, 'B' or 'L'; 0 for decimal text
} Excerpt;

static Excerpt load(PcidskFile *file, int64_t start, int64_t size)
{
    size = start < 0 ? 0 : min64(size, file->size - start);
    char *bytes = size > 0 ? arena_alloc(&file->arena, size, 1, file->error) : NULL;
    const bool ok = bytes && file_read_once(file->path, start, size, bytes, file->error);
    return (Excerpt){file, bytes, start, ok ? size : 0, 0};
}

// Reads a number, which is 0 if the file ends before it. The cap keeps the sums of a damaged file from
// overflowing.
static int64_t number(const Excerpt *part, int64_t at, int width)
{
    part->file->end = max64(part->file->end, part->start + at + width);
    if (at < 0 || at + width > part->size)
        return 0;
    uint64_t value = part->order ? 0 : CPLScanUIntBig(part->bytes + at, width);
    for (int i = 0; part->order && i < width; i++)
        value = value << 8 | (uint8_t)part->bytes[at + (part->order == 'B' ? i : width - 1 - i)];
    return value < UINT64_C(1) << 48 ? (int64_t)value : INT64_C(1) << 48;
}

// Returns the offset of the data of a segment, which is counted from 1.
static int64_t segment_start(const Excerpt *pointers, int64_t segment)
{
    return (number(pointers, (segment - 1) * POINTER_BYTES + 12, 11) - 1) * SECTOR + SEGMENT_HEAD;
}

// The tiles of a band form a layer, which lies in scattered blocks. A directory in text chains them, and a
// binary one lists them in order.
static void scan_tiles(PcidskFile *file, const Excerpt *pointers, int64_t segment, bool text)
{
    Excerpt tiles = load(file, segment_start(pointers, segment),
                         number(pointers, (segment - 1) * POINTER_BYTES + 23, 9) * SECTOR - SEGMENT_HEAD);
    if (!text)
        tiles.order = tiles.size >= SECTOR && tiles.bytes[509] == 'B' ? 'B' : 'L';
    const int word = text ? 8 : 4, tag = word / 2, layer_bytes = text ? 24 : 18, entry_bytes = text ? 28 : 6;
    const int64_t layers = number(&tiles, 10, word);
    const int64_t block_bytes = text ? 8192 : min64(number(&tiles, 14, 4), INT32_MAX);
    const int64_t layers_at = SECTOR + (text ? number(&tiles, 18, 8) * entry_bytes : 0);
    const int64_t entries_at = SECTOR + (text ? 0 : layers * (layer_bytes + 38) + layer_bytes);
    int64_t entries_left = tiles.size / entry_bytes; // a damaged chain may loop
    for (int64_t layer = 0; layer < layers && file->end <= file->size; layer++) {
        const int64_t at = layers_at + layer * layer_bytes;
        if (number(&tiles, at, tag) != IMAGE_LAYER)
            continue;
        int64_t left = number(&tiles, at + layer_bytes - word - 4, word + 4);
        for (int64_t block = number(&tiles, at + tag, word); left > 0 && entries_left-- > 0;
             left -= block_bytes) {
            const int64_t entry = entries_at + block * entry_bytes;
            const int64_t start = segment_start(pointers, number(&tiles, entry, tag)) +
                                  number(&tiles, entry + tag, word) * block_bytes;
            file->end = max64(file->end, start + min64(left, block_bytes));
            block = text ? number(&tiles, entry + entry_bytes - word, word) : block + 1;
        }
    }
}

bool pcidsk_check_size(const char *path, Error *error)
{
    FileFacts facts;
    if (!file_require(path, &facts, error))
        return false;
    PcidskFile file = {.path = path, .size = facts.size, .error = error};
    const Excerpt header = load(&file, 0, SECTOR);
    // The header gives the start and the size of the untiled pixels, and then of the table of segments. They
    // are in sectors, counted from 1.
    const int64_t first = number(&header, 304, 16), untiled = number(&header, 320, 16);
    file.end = max64(file.end, untiled ? (first - 1 + untiled) * SECTOR : 0);
    const Excerpt pointers =
        load(&file, (number(&header, 440, 16) - 1) * SECTOR, number(&header, 456, 8) * SECTOR);
    for (int64_t segment = 1; segment * POINTER_BYTES <= pointers.size; segment++) {
        const char *pointer = pointers.bytes + (segment - 1) * POINTER_BYTES;
        const bool text = memcmp(pointer + 1, "182SysBMDir", 11) == 0;
        if (*pointer != 'D' && (text || memcmp(pointer + 1, "182TileDir ", 11) == 0))
            scan_tiles(&file, &pointers, segment, text);
    }
    arena_free(&file.arena);
    if (file.end > file.size)
        error_set(error, STATUS_FILE,
                  "%s: has %" PRId64 " bytes, but its header describes at least %" PRId64
                  "; copy the file again",
                  path, file.size, file.end);
    return !error->status;
}
