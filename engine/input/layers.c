#include "engine/input/layers.h"

#include <string.h>

static Paths patterns_for(const Settings *settings, LayerRole role)
{
    if (role == LAYER_EXCLUDE)
        return settings->exclude;
    if (role == LAYER_STATS_EXCLUDE)
        return settings->stats_exclude;
    const char *const *only = role == LAYER_MASK ? &settings->mask : &settings->classes;
    return (Paths){(const char **)only, *only != NULL};
}

NamedLayer *input_layer_names(const Settings *settings, const char *cube_name, int64_t *count, Arena *arena,
                              Error *error)
{
    const int64_t most = 2 + settings->exclude.count + settings->stats_exclude.count;
    NamedLayer *names = arena_alloc(arena, most, sizeof *names, error);
    *count = 0;
    for (LayerRole role = LAYER_MASK; names && role <= LAYER_CLASSES; role++) {
        const Paths patterns = patterns_for(settings, role);
        for (int64_t i = 0; i < patterns.count; i++) {
            const char *text = path_expand(patterns.items[i], cube_name, arena, error);
            NamedLayer *named = &names[(*count)++];
            named->role = role;
            if (!text || !layer_name_parse(text, &named->name, arena, error))
                return NULL;
        }
    }
    return names;
}

bool input_layers_open(InputLayers *layers, const LayerRequest *request, Error *error)
{
    *layers = (InputLayers){0};
    int64_t count;
    const NamedLayer *names = input_layer_names(request->context->settings, request->cube->cube.name, &count,
                                                &layers->arena, error);
    layers->items = arena_alloc(&layers->arena, count, sizeof *layers->items, error);
    layers->owned = arena_alloc(&layers->arena, 2 * count, sizeof(Source *), error); // a file, and its copy
    for (int64_t i = 0; !error->status && i < count; i++) {
        layers->items[i].role = names[i].role;
        layers->count += layer_file_open(layers, request, &names[i].name, &layers->items[i], error);
    }
    return !error->status;
}

bool input_layers_add(InputLayers *layers, LayerRole role, Source *source, Error *error)
{
    if (!source)
        return false;
    Layer *items = arena_alloc(&layers->arena, layers->count + 1, sizeof *items, error);
    Source **owned = arena_alloc(&layers->arena, layers->owned_count + 1, sizeof(Source *), error);
    if (!items || !owned) {
        source->close(source);
        return false;
    }
    layers->owned = memcpy(owned, layers->owned, (size_t)layers->owned_count * sizeof(Source *));
    layers->owned[layers->owned_count++] = source;
    layers->items = memcpy(items, layers->items, (size_t)layers->count * sizeof *items);
    int64_t place = layers->count++;
    for (; place > 0 && items[place - 1].role > role; place--)
        items[place] = items[place - 1];
    items[place] = (Layer){.role = role, .source = source};
    layer_take_only_band(&items[place]);
    return true;
}

void input_layers_announce(const InputLayers *layers, const Log *log)
{
    for (int64_t i = 0; i < layers->count; i++)
        cube_warn(&layers->items[i].source->cube, log);
    for (int64_t i = 0; i < layers->warnings.count; i++)
        log_say(log, LEVEL_WARNING, "%s", layers->warnings.items[i]);
}

void input_layers_close(InputLayers *layers)
{
    for (int64_t i = layers->owned_count - 1; i >= 0; i--)
        layers->owned[i]->close(layers->owned[i]);
    glt_close(&layers->table);
    arena_free(&layers->arena);
    *layers = (InputLayers){0};
}
