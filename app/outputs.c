#include "app/outputs.h"

#include "config/list.h"
#include "engine/plume/gas_inputs.h"
#include "io/common/staged.h"
#include "io/layer_name.h"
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

const char *outputs_naming_input(const Options *options)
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
    const char *input = index ? options->inputs.items[index] : outputs_naming_input(options);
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

// `text` is the value of an option. It may hold {name} or #PART, and may name a raster that has a header.
static bool check_named_file(const OverwriteCheck *check, const char *text, const char *input, Error *error)
{
    Arena arena = {0};
    SourceNames names = {.name = ""};
    LayerName parsed;
    const bool named = !input || source_names(input, &names, &arena, error);
    const char *path = named ? path_expand(text, names.name, &arena, error) : NULL;
    const bool ok = path && layer_name_parse(path, &parsed, &arena, error) &&
                    overwrite_check_cube(check, parsed.file, error);
    arena_free(&arena);
    return ok;
}

// Checks the cubes and every other file that an option names.
static bool check_inputs(const Invocation *invocation, Error *error)
{
    const OverwriteCheck *check = &invocation->overwrite;
    const Paths cubes = invocation->options.inputs;
    Arena arena = {0};
    Paths files = {0};
    bool ok = overwrite_check_file(check, invocation->options.config, error) &&
              options_list_files(&invocation->options, &files, &arena, error);
    for (int64_t i = 0; ok && i < cubes.count; i++)
        ok = overwrite_check_cube(check, cubes.items[i], error);
    for (int64_t i = 0; ok && i < files.count; i++) {
        const bool for_each_cube = cubes.count && strstr(files.items[i], "{name}");
        for (int64_t j = 0; ok && j < (for_each_cube ? cubes.count : 1); j++)
            ok = check_named_file(check, files.items[i], for_each_cube ? cubes.items[j] : NULL, error);
    }
    arena_free(&arena);
    return ok;
}

// A target or an absorption may be read from other files than the one that its option names.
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
    if (!outputs_check_patterns(options, sharing, error))
        return false;
    if (invocation->row) // all the rows were settled before the first one ran
        return true;
    for (int64_t i = 0; i < max64(options->inputs.count, 1); i++)
        if (!claim_outputs(invocation, i, sharing, NULL, error))
            return false;
    if (options->checkpoint &&
        !overwrite_claim(&invocation->overwrite, options->checkpoint, "--checkpoint", error))
        return false;
    return check_inputs(invocation, error) && check_spectra(invocation, error);
}

bool outputs_gather_row_inputs(const Invocation *invocation, Error *error)
{
    const bool ok = check_inputs(invocation, error);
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
