// Finds the labels that a raster of classes holds.
#include "stream/layers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FIRST_BITS = 8 };

// A hash table that is at most half full. An empty slot holds 0, which is no label.
typedef struct {
    const char *path;
    Arena arena;
    int64_t *slots;
    int bits; // there are 2^bits slots
    int64_t count;
    double last; // neighbours mostly share their label
} LabelSet;

static int64_t slot_count(const LabelSet *set)
{
    return INT64_C(1) << set->bits;
}

// The slot that holds `id`, or else the empty one where it belongs.
static int64_t *find_slot(const LabelSet *set, int64_t id)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t mixed = (uint64_t)id * golden_ratio;
    int64_t slot = (int64_t)((mixed ^ mixed >> 32) * golden_ratio >> (64 - set->bits));
    while (set->slots[slot] && set->slots[slot] != id)
        slot = (slot + 1) & (slot_count(set) - 1);
    return &set->slots[slot];
}

static bool grow(LabelSet *set, Error *error)
{
    LabelSet larger = {.path = set->path, .bits = set->bits + 1, .count = set->count, .last = set->last};
    larger.slots = arena_alloc(&larger.arena, slot_count(&larger), sizeof *larger.slots, error);
    if (!larger.slots)
        return false;
    for (int64_t slot = 0; slot < slot_count(set); slot++)
        if (set->slots[slot])
            *find_slot(&larger, set->slots[slot]) = set->slots[slot];
    arena_free(&set->arena);
    *set = larger;
    return true;
}

static bool note_label(void *user, double label, int64_t line, Error *error)
{
    LabelSet *set = user;
    if (label == 0 || label == set->last)
        return true;
    set->last = label;
    if (label != floor(label) || fabs(label) >= 0x1p53)
        return FAIL(error, STATUS_FILE,
                    "%s: the label %.17g in line ⟨%" PRId64
                    "⟩ is not a whole number under 2^53; give a raster of class numbers",
                    set->path, label, line + 1);
    const int64_t id = (int64_t)label;
    if (*find_slot(set, id))
        return true;
    if (set->count == MAX_GROUPS)
        return FAIL(error, STATUS_FILE, "%s: more labels than the limit of %d", set->path, MAX_GROUPS);
    if (2 * set->count == slot_count(set) && !grow(set, error))
        return false;
    *find_slot(set, id) = id;
    set->count++;
    return true;
}

static int compare_ids(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static int64_t *list_labels(const LabelSet *set, Arena *arena, Error *error)
{
    int64_t *ids = arena_alloc(arena, set->count, sizeof *ids, error);
    for (int64_t slot = 0, count = 0; ids && slot < slot_count(set); slot++)
        if (set->slots[slot])
            ids[count++] = set->slots[slot];
    return ids;
}

bool layer_find_labels(const Layer *classes, int64_t **ids, int64_t *count, Arena *arena, Error *error)
{
    LabelSet set = {.path = classes->source->cube.path, .bits = FIRST_BITS};
    set.slots = arena_alloc(&set.arena, slot_count(&set), sizeof *set.slots, error);
    const bool found = set.slots && layer_walk_labels(classes, note_label, &set, error);
    *ids = found ? list_labels(&set, arena, error) : NULL;
    *count = set.count;
    arena_free(&set.arena);
    if (!*ids)
        return false;
    qsort(*ids, (size_t)*count, sizeof **ids, compare_ids);
    return true;
}
