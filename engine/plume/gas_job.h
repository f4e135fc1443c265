// What every filter needs to map one cube.
#pragma once

#include "core/sink.h"
#include "engine/plume/gas_inputs.h"
#include "io/gas/locator.h"

typedef struct {
    Smile smile;
    const char *origin; // the file that pixels in memory came from, which may say how they were seen; or NULL
    bool needs_masses, needs_outlines; // the run is refused if a survey could not give them
} PlumeRequest;

typedef struct {
    Arena arena;
    const char *absorption;  // its file
    const char *description; // the absorption's source, and the settings
    GasSummary *groups;      // for each group of the input; NaN for one that has no result
    AirMass air_mass;
    PlumeList list;  // of a survey
    Locator locator; // of the list's runs
} Plume;

typedef struct {
    Context *context;
    Input *input;
    Sink *sink;
    Plume *plume;
    PlumeRequest request;
    Arena arena;
    GasInputs gas;
    GasPixels pixels; // the fields that all groups share
} GasJob;

// Reads the gas's files for the input's bands and groups, and describes the map.
bool gas_job_prepare(GasJob *job, Error *error);

// Narrows the input to the bands for which `kept` is true, of which there must be at least one.
bool gas_job_keep_bands(GasJob *job, const bool *kept, Error *error);
bool gas_job_drop_dead_bands(GasJob *job, const PixelCounts *counts, Error *error);
