#include "stream/layers.h"

#include "base/hash.h"
#include "core/samples.h"

#include <math.h>
#include <string.h>

enum { ROW_PIXELS = 512 };

struct LayerReaders {
    Arena arena;
    const Layers *layers;
    LayerReader *items; // of the layers that apply to this pass
    int64_t count;
};

int64_t layers_bytes(const Layers *layers, int64_t block_pixels)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < layers->count; i++)
        bytes += layer_reader_bytes(&layers->items[i], block_pixels);
    return bytes;
}

LayerReaders *layers_open(const Layers *layers, int64_t block_pixels, Error *error)
{
    Arena arena = {0};
    LayerReaders *readers = arena_alloc(&arena, 1, sizeof *readers, error);
    if (!readers)
        return NULL;
    *readers = (LayerReaders){.arena = arena, .layers = layers};
    readers->items = arena_alloc(&readers->arena, layers->count, sizeof *readers->items, error);
    bool ok = readers->items;
    for (int64_t i = 0; ok && i < layers->count; i++) {
        const Layer *layer = &layers->items[i];
        if (layer->role != LAYER_STATS_EXCLUDE || !layers->scoring || layers->local)
            ok = layer_open(&readers->items[readers->count++], layer, block_pixels, &readers->arena, error);
    }
    if (ok)
        return readers;
    layers_close(readers);
    return NULL;
}

void layers_close(LayerReaders *readers)
{
    if (!readers)
        return;
    for (int64_t i = 0; i < readers->count; i++)
        layer_close(&readers->items[i]);
    arena_free(&readers->arena);
}

static int32_t group_with_id(const Layers *layers, int64_t id)
{
    const int64_t first = layers->ids[0], last = layers->ids[layers->groups - 1];
    if (id < first || id > last)
        return NOT_CHOSEN;
    // Labels mostly have no gaps. Among a million, each step of a search would miss the cache.
    if (first == last - (layers->groups - 1))
        return (int32_t)(id - first);
    const int64_t group = find_rising(layers->ids, layers->groups, id);
    return group < 0 ? NOT_CHOSEN : (int32_t)group;
}

static void group_by_column(const Layers *layers, Window window, int32_t *groups)
{
    for (int64_t sample = 0; sample < window.samples; sample++) {
        const int64_t column = window.sample + sample + 1, past_first = column - layers->ids[0];
        groups[sample] =
            past_first < 0 ? NOT_CHOSEN : group_with_id(layers, column - past_first % layers->column_width);
    }
    for (int64_t line = 1; line < window.lines; line++)
        memcpy(groups + line * window.samples, groups, (size_t)window.samples * sizeof *groups);
}

VECTORISED static void apply_layer(const Layers *layers, const LayerReader *reader, Window window,
                                   int32_t *groups)
{
    const bool labels = reader->layer->role == LAYER_CLASSES, excludes = layer_excludes(reader->layer);
    const bool still_scored = layers->local && reader->layer->role == LAYER_STATS_EXCLUDE;
    const int32_t marked = still_scored ? GROUP_SCORED_ONLY : NOT_CHOSEN;
    double values[ROW_PIXELS];
    for (int64_t line = window.line; line < window.line + window.lines; line++)
        for (int64_t done = 0, count; done < window.samples; done += count, groups += count) {
            count = min64(ROW_PIXELS, window.samples - done);
            layer_values(reader, line, window.sample + done, count, values);
            // layer_find_labels has seen that each label is a whole number.
            for (int64_t i = 0; labels && i < count; i++)
                if (groups[i] != NOT_CHOSEN)
                    groups[i] =
                        fabs(values[i]) < 0x1p62 ? group_with_id(layers, (int64_t)values[i]) : NOT_CHOSEN;
            for (int64_t i = 0; !labels && i < count; i++)
                groups[i] = ((values[i] != 0) == excludes) & (groups[i] != NOT_CHOSEN) ? marked : groups[i];
        }
}

bool layers_read(LayerReaders *readers, Window window, int32_t *groups, Error *error)
{
    const Layers *layers = readers->layers;
    if (layers->column_width)
        group_by_column(layers, window, groups);
    else
        memset(groups, 0, (size_t)(window.lines * window.samples) * sizeof *groups);
    for (int64_t i = 0; i < readers->count; i++) {
        if (!layer_fetch(&readers->items[i], window, error))
            return false;
        apply_layer(layers, &readers->items[i], window, groups);
    }
    return true;
}

// Sums are the same whichever of the two flags left a pixel out.
static LayerRole role_in_sums(const Layer *layer)
{
    return layer_excludes(layer) ? LAYER_EXCLUDE : layer->role;
}

bool layers_hash(const Layers *layers, uint64_t *hash, Error *error)
{
    static const LayerRole roles[] = {LAYER_MASK, LAYER_EXCLUDE, LAYER_CLASSES};
    for (size_t role = 0; role < COUNT_OF(roles); role++) {
        int64_t count = 0;
        for (int64_t i = 0; i < layers->count; i++)
            count += role_in_sums(&layers->items[i]) == roles[role];
        *hash = hash_number(*hash, count);
        for (int64_t i = 0; i < layers->count; i++)
            if (role_in_sums(&layers->items[i]) == roles[role] && !layer_hash(&layers->items[i], hash, error))
                return false;
    }
    return true;
}
