// The library's calls for gas plumes.
#include "engine/plume/plume.h"
#include "lib/cube.h"
#include "lib/destination.h"

typedef struct {
    hsicov *handle;
    const hsicov_gas *gas;
    Input input;
    hsicov_allocator allocate;
    void *user;
} Mapping;

static bool give_table(const hsicov_gas *gas, const PlumeList *list, Error *error)
{
    const char *names[PLUME_FIELDS];
    int64_t count = 0;
    for (int field = 0; field < PLUME_FIELDS; field++)
        if (plume_field_name(list, field))
            names[count++] = plume_field_name(list, field);
    double *table = gas->allocate_table(gas->user, list->count, count, names);
    if (!table)
        return FAIL(error, STATUS_MEMORY, "out of memory for the result");
    for (int64_t row = 0; row < list->count; row++)
        for (int field = 0; field < PLUME_FIELDS; field++)
            if (plume_field_name(list, field))
                *table++ = plume_field(list, row, field, 0);
    return true;
}

static bool map_gas(void *user, Sink *sink, Error *error)
{
    Mapping *mapping = user;
    const hsicov_gas *gas = mapping->gas;
    const PlumeRequest request = {
        {gas->wavelengths, gas->fwhm}, gas->origin, .needs_masses = gas->allocate_table};
    Plume plume;
    const bool ok = plume_run(&mapping->handle->context, &mapping->input, request, sink, &plume, error) &&
                    (!gas->allocate_table || give_table(gas, &plume.list, error));
    plume_free(&plume);
    return ok;
}

static bool run_plume(Mapping *mapping, const hsicov_cube *cube, Error *error)
{
    hsicov *handle = mapping->handle;
    Options *options = &handle->options;
    if (handle->command != COMMAND_PLUME)
        return FAIL(error, STATUS_OPTIONS, "only a handle for plume can map a gas");
    options_fill_defaults(options, COMMAND_PLUME);
    if (mapping->gas->allocate_table && options->settings.filter != GAS_SURVEY)
        return FAIL(error, STATUS_OPTIONS, "only ⟦--filter survey⟧ lists plumes");
    if (cube->labels.values && options->settings.filter == GAS_SURVEY)
        return FAIL(error, STATUS_OPTIONS,
                    "⟪the labels form⟫ groups, and a survey pools the columns by itself");
    if (cube->labels.values && !options_given(options, "columns"))
        options->settings.columns = 0;
    if (!options_check(options, COMMAND_PLUME, error) || !cube_open(handle, cube, &mapping->input))
        return false;
    input_announce(&mapping->input, &handle->context);
    return deliver_scores(handle, &mapping->input, mapping->allocate, mapping->user, map_gas, mapping);
}

int hsicov_map_gas(hsicov *handle, const hsicov_cube *cube, const hsicov_gas *gas, hsicov_allocator allocate,
                   void *user)
{
    if (!handle_enter_to_read(handle, cube && gas))
        return handle_finish(handle);
    const Settings given = handle->options.settings;
    Mapping mapping = {.handle = handle, .gas = gas, .allocate = allocate, .user = user};
    const WarningMark mark = handle->context.provenance.mark;
    run_plume(&mapping, cube, &handle->error);
    handle->context.provenance.mark = mark;
    input_close(&mapping.input);
    handle->options.settings = given;
    return handle_finish(handle);
}

int hsicov_plume(hsicov *handle, const hsicov_cube *cube, hsicov_allocator allocate, void *user)
{
    return hsicov_map_gas(handle, cube, &(hsicov_gas){0}, allocate, user);
}
