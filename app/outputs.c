#include "app/outputs.h"

#include "config/list.h"
#include "engine/input/input.h"
#include "engine/plume/gas_inputs.h"
#include "io/common/staged.h"
#include "io/source.h"
#include "io/spectrum/spectrum.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

// The input is looked for only once, and only if a pattern has {name}.
static const char *expand(const char *pattern, const char *input, SourceNames *names, Arena *arena,
                          Error *error)
{
    if (strstr(pattern, "{name}") && !*names->name && !source_names(input, names, arena, error))
        return NULL;
    return path_expand_output(pattern, names->name, input, arena, error);
}

bool outputs_of(const Options *options, const char *input, Outputs *outputs, Arena *arena, Error *error)
{
    SourceNames names = {.name = ""};
    *outputs = (Outputs){0};
    for (int64_t i = 0; i < options->outputs.count; i++) {
        const char *path = expand(options->outputs.items[i], input, &names, arena, error);
        if (!path || !paths_add(&outputs->paths, path, arena, error))
            return false;
    }
    if (options->preview)
        outputs->preview = expand(options->preview, input, &names, arena, error);
    return !options->preview || outputs->preview;
}

const char *outputs_namesake(const Options *options)
{
    return options->inputs.count ? options->inputs.items[0] : options->settings.stats;
}

bool names_raster(const char *path)
{
    return format_of(path) == FORMAT_ENVI || format_of(path) == FORMAT_TIFF;
}

bool outputs_have_pattern(const Options *options)
{
    for (int64_t i = 0; i < options->outputs.count; i++)
        if (path_is_pattern(options->outputs.items[i]))
            return true;
    return options->preview && path_is_pattern(options->preview);
}

bool outputs_have_format(const Options *options, Format format)
{
    for (int64_t i = 0; i < options->outputs.count; i++)
        if (format_of(options->outputs.items[i]) == format)
            return true;
    return false;
}

bool outputs_print(const Options *options)
{
    for (int64_t i = 0; i < options->outputs.count; i++)
        if (strcmp(options->outputs.items[i], "-") == 0)
            return true;
    return false;
}

bool outputs_have_scores(const Options *options)
{
    return options->preview || outputs_have_format(options, FORMAT_ENVI) ||
           outputs_have_format(options, FORMAT_TIFF);
}

static bool is_for_each(const char *output, OutputSharing sharing)
{
    return sharing == OUTPUTS_EACH || (sharing == OUTPUTS_RASTERS_EACH && names_raster(output));
}

static bool check_pattern(const Options *options, const char *pattern, bool each, Error *error)
{
    if (options->inputs.count <= 1)
        return true;
    const bool named = path_is_pattern(pattern);
    if (each && !named && strcmp(pattern, "-") != 0)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: several inputs would write this one output; put {name} in it%s", pattern,
                    options->pool ? "" : ", or give --pool");
    if (!each && named)
        return FAIL(error, STATUS_OPTIONS, "%s: %s has no meaning in one result over several inputs", pattern,
                    strstr(pattern, "{name}") ? "{name}" : "{parent}");
    return true;
}

bool outputs_check_patterns(const Options *options, OutputSharing sharing, Error *error)
{
    for (int64_t i = 0; i < options->outputs.count; i++) {
        const char *pattern = options->outputs.items[i];
        if (!check_pattern(options, pattern, is_for_each(pattern, sharing), error))
            return false;
    }
    if (!options->preview)
        return true;
    if (format_of(options->preview) != FORMAT_PNG)
        return FAIL(error, STATUS_OPTIONS, "%s: --preview writes a PNG; end the name with .png",
                    options->preview);
    return check_pattern(options, options->preview, true, error);
}

static bool claim_outputs(Invocation *invocation, int64_t index, OutputSharing sharing, const char *owner,
                          Error *error)
{
    const Options *options = &invocation->options;
    const char *input = index ? options->inputs.items[index] : outputs_namesake(options);
    owner = owner ? owner : input;
    Arena arena = {0};
    Outputs outputs;
    bool ok = outputs_of(options, input, &outputs, &arena, error);
    for (int64_t i = 0; ok && i < outputs.paths.count; i++)
        if (index == 0 || is_for_each(outputs.paths.items[i], sharing))
            ok = overwrite_claim(&invocation->overwrite, outputs.paths.items[i], owner, error);
    if (ok && outputs.preview)
        ok = overwrite_claim(&invocation->overwrite, outputs.preview, owner, error);
    arena_free(&arena);
    return ok;
}

// The masks, labels and look-up table of the cube called `name`.
static bool check_layers(const Invocation *invocation, const char *name, Arena *arena, Error *error)
{
    const Settings *settings = &invocation->options.settings;
    int64_t count;
    const NamedLayer *layers = input_layer_names(settings, name, &count, arena, error);
    if (error->status)
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!overwrite_check_cube(&invocation->overwrite, layers[i].name.file, error))
            return false;
    const char *geometry = settings->geometry ? path_expand(settings->geometry, name, arena, error) : NULL;
    if (settings->geometry && !(geometry && overwrite_check_cube(&invocation->overwrite, geometry, error)))
        return false;
    if (!settings->glt)
        return true;
    const char *table = path_expand(settings->glt, name, arena, error);
    LayerName parsed;
    if (!table || !layer_name_parse(table, &parsed, arena, error))
        return false;
    return overwrite_check_cube(&invocation->overwrite, parsed.file, error);
}

static bool check_input(const Invocation *invocation, const char *input, Error *error)
{
    const Settings *settings = &invocation->options.settings;
    if (!overwrite_check_cube(&invocation->overwrite, input, error))
        return false;
    const bool excludes = settings->exclude.count || settings->stats_exclude.count;
    if (!excludes && !settings->mask && !settings->classes && !settings->glt && !settings->geometry)
        return true;
    Arena arena = {0};
    SourceNames names;
    const bool ok =
        source_names(input, &names, &arena, error) && check_layers(invocation, names.name, &arena, error);
    arena_free(&arena);
    return ok;
}

// A target, an absorption and a noise model.
static bool check_spectra(const Invocation *invocation, Error *error)
{
    const Settings *settings = &invocation->options.settings;
    Arena arena = {0};
    Paths files = {0};
    bool ok = true;
    for (int64_t i = 0; ok && i < settings->targets.count; i++)
        ok = spectrum_files(settings->targets.items[i], &files, &arena, error);
    ok = ok && gas_inputs_files(settings, &files, &arena, error);
    for (int64_t i = 0; ok && i < files.count; i++)
        ok = overwrite_check_file(&invocation->overwrite, files.items[i], error);
    arena_free(&arena);
    return ok;
}

bool outputs_claim(Invocation *invocation, OutputSharing sharing, Error *error)
{
    const Options *options = &invocation->options;
    const Paths *inputs = &options->inputs;
    if (!outputs_check_patterns(options, sharing, error))
        return false;
    if (invocation->row) // all the rows were settled before the first one ran
        return true;
    for (int64_t i = 0; i < max64(inputs->count, 1); i++)
        if (!claim_outputs(invocation, i, sharing, NULL, error))
            return false;
    if (options->checkpoint &&
        !overwrite_claim(&invocation->overwrite, options->checkpoint, "--checkpoint", error))
        return false;
    for (int64_t i = 0; i < inputs->count; i++)
        if (!check_input(invocation, inputs->items[i], error))
            return false;
    const Settings *settings = &options->settings;
    const char *const others[] = {options->config, options->list, settings->stats, settings->noise_stats};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!overwrite_check_file(&invocation->overwrite, others[i], error))
            return false;
    return check_spectra(invocation, error);
}

// It may hold {name} or #PART, and be a raster with a header.
static bool check_named_file(const Invocation *invocation, const char *text, Arena *arena, Error *error)
{
    const Paths inputs = invocation->options.inputs;
    SourceNames names = {.name = ""};
    if (inputs.count && strstr(text, "{name}") && !source_names(inputs.items[0], &names, arena, error))
        return false;
    const char *path = path_expand(text, names.name, arena, error);
    LayerName parsed;
    return path && layer_name_parse(path, &parsed, arena, error) &&
           overwrite_check_cube(&invocation->overwrite, parsed.file, error);
}

bool outputs_spare_row(const Invocation *invocation, Error *error)
{
    const Options *options = &invocation->options;
    Arena arena = {0};
    Paths files = {0};
    bool ok = overwrite_check_file(&invocation->overwrite, options->config, error) &&
              options_list_files(options, &files, &arena, error);
    ok = ok && (!options->inputs.count ||
                overwrite_check_cube(&invocation->overwrite, options->inputs.items[0], error));
    for (int64_t i = 0; ok && i < files.count; i++)
        ok = check_named_file(invocation, files.items[i], &arena, error);
    arena_free(&arena);
    // A spectrum that cannot be found fails its own row, when that runs.
    check_spectra(invocation, &(Error){0});
    return ok;
}

bool outputs_claim_row(Invocation *invocation, const char *owner, Error *error)
{
    return claim_outputs(invocation, 0, OUTPUTS_EACH, owner, error);
}

static bool output_exists(const char *path)
{
    char header[PATH_MAX + 8];
    snprintf(header, sizeof header, "%s.hdr", path);
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           (format_of(path) != FORMAT_ENVI || stat(header, &file) == 0);
}

bool outputs_exist(Outputs outputs)
{
    if (outputs.preview && !output_exists(outputs.preview))
        return false;
    bool any = outputs.preview;
    for (int64_t i = 0; i < outputs.paths.count; i++) {
        if (strcmp(outputs.paths.items[i], "-") == 0)
            continue;
        if (!output_exists(outputs.paths.items[i]))
            return false;
        any = true;
    }
    return any;
}

static bool try_writing(const char *path, Error *error)
{
    Staged *trial = staged_open(path, error);
    const bool writable = trial;
    staged_close(trial);
    return writable;
}

bool check_writable(const char *path, Error *error)
{
    char header[PATH_MAX + 8];
    snprintf(header, sizeof header, "%s.hdr", path);
    return try_writing(path, error) && (format_of(path) != FORMAT_ENVI || try_writing(header, error));
}
