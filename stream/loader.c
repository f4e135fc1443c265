#include "stream/loader.h"

#include "base/system.h"

#define AHEAD_BYTES (32 * MIB)  // the disk is given this much at a time, and kept up to twice as far ahead
#define PIECE_BYTES (512 * KIB) // stays in a core's own cache

int64_t loader_bytes(const Selection *selection, int64_t block_pixels)
{
    const Cube *cube = &selection->source->cube;
    return cube->reader_bytes + layers_bytes(&selection->layers, block_pixels) +
           cube->window_copies * block_pixels * cube->bands * type_bytes(cube->type);
}

// The kernel's own read-ahead is too short to keep the disk busy while a worker computes.
static void look_ahead(const Loader *loader, Window block)
{
    const Cube *cube = &loader->selection->source->cube;
    const Window whole = loader->read_ahead->window;
    const int64_t step = AHEAD_BYTES / (whole.samples * cube->bands * type_bytes(cube->type));
    int_fast64_t requested = loader->read_ahead->requested;
    const int64_t reached = block.line + block.lines, first = max64(requested, reached);
    const int64_t lines = min64(step, whole.line + whole.lines - first);
    if (!loader->reader->expect || first >= reached + step || lines <= 0)
        return;
    if (!requested && !system_thread_read_disk())
        return;
    if (atomic_compare_exchange_strong(&loader->read_ahead->requested, &requested, first + lines))
        loader->reader->expect(loader->reader, (Window){first, lines, whole.sample, whole.samples});
}

// Where values can be invalid, it reads a few lines at a time and screens them while they are in the cache.
static bool read_values(const Loader *loader, Window window, const Screen *screen, char *values, Error *error)
{
    const Cube *cube = &loader->selection->source->cube;
    const int64_t line_bytes = window.samples * loader->bands * type_bytes(cube->type);
    const bool in_pieces = screen->validity.possible && cube->chunk_lines == 1 && !cube->window_copies &&
                           cube->interleave != INTERLEAVE_BSQ;
    const int64_t step = in_pieces ? max64(1, PIECE_BYTES / line_bytes) : window.lines;
    for (int64_t done = 0; done < window.lines; done += step) {
        const Window piece = {window.line + done, min64(step, window.lines - done), window.sample,
                              window.samples};
        const Slab slab = {
            values + done * line_bytes, cube->interleave, piece.lines, piece.samples, loader->bands, NULL};
        if (!loader->reader->read(loader->reader, piece, values + done * line_bytes, error))
            return false;
        screen_lines(screen, &slab, done * window.samples);
    }
    return true;
}

static bool read_source(const Loader *loader, const Source *source, Reader **reader, Window window,
                        void *values, Error *error)
{
    if (!*reader)
        *reader = source->open_reader(source, loader->selection->bands, loader->bands, error);
    return *reader && (*reader)->read(*reader, window, values, error);
}

static bool read_mask(Loader *loader, Window window, const Screen *screen, Error *error)
{
    if (!read_source(loader, loader->selection->nodata.mask, &loader->mask_reader, window, screen->partial,
                     error))
        return false;
    screen_apply_mask(screen, window.lines * window.samples);
    return true;
}

static bool read_groups(Loader *loader, Window window, int32_t *groups, Error *error)
{
    const Selection *selection = loader->selection;
    if (selection->groups)
        return read_source(loader, selection->groups, &loader->group_reader, window, groups, error);
    if (!loader->layer_readers)
        loader->layer_readers = layers_open(&selection->layers, loader->block_pixels, error);
    return loader->layer_readers && layers_read(loader->layer_readers, window, groups, error);
}

// Returns a window that needs no copy, or NULL. Kernels read up to 64 bytes past a block, so those must be
// the array's own too.
static const char *find_in_memory(const Loader *loader, Window window)
{
    const Cube *cube = &loader->selection->source->cube;
    if (!cube->in_memory || cube->interleave != INTERLEAVE_BIP || loader->bands < cube->bands ||
        (window.samples < cube->samples && window.lines > 1))
        return NULL;
    const int64_t first = window.line * cube->samples + window.sample,
                  pixel_bytes = cube->bands * type_bytes(cube->type);
    const int64_t after = cube->lines * cube->samples - first - window.lines * window.samples;
    return after * pixel_bytes >= 64 ? (const char *)cube->in_memory + first * pixel_bytes : NULL;
}

bool loader_read(Loader *loader, Window window, const Screen *screen, char *buffer, bool in_place,
                 const char **values, Error *error)
{
    const Selection *selection = loader->selection;
    if (!read_groups(loader, window, screen->groups, error))
        return false;
    *values = NULL;
    for (int64_t i = 0; !*values && i < window.lines * window.samples; i++)
        *values = screen->groups[i] == NOT_CHOSEN ? NULL : buffer;
    if (!*values || selection->source->cube.on_card)
        return true;
    if (!loader->reader)
        loader->reader =
            selection->source->open_reader(selection->source, selection->bands, loader->bands, error);
    if (!loader->reader)
        return false;
    const char *found = in_place ? find_in_memory(loader, window) : NULL;
    if (found) {
        *values = found;
        screen_lines(screen,
                     &(Slab){found, selection->source->cube.interleave, window.lines, window.samples,
                             loader->bands, NULL},
                     0);
    } else if (!read_values(loader, window, screen, buffer, error)) {
        return false;
    }
    look_ahead(loader, window);
    return !selection->nodata.mask || read_mask(loader, window, screen, error);
}

void loader_close(const Loader *loader)
{
    Reader *const readers[] = {loader->reader, loader->mask_reader, loader->group_reader};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i])
            readers[i]->close(readers[i]);
    layers_close(loader->layer_readers);
}
