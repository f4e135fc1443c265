// Settles what a run will write, before it reads anything.
#pragma once

#include "app/invocation.h"

typedef struct {
    Paths paths;         // of -o
    const char *preview; // or NULL
} Outputs;

// Names the outputs of the cube at `input`, with {name} filled in.
bool outputs_of(const Options *options, const char *input, Outputs *outputs, Arena *arena, Error *error);

// Returns the file that {name} stands for in a single result, which is the first input or else the saved
// sums.
const char *outputs_naming_input(const Options *options);
// Whether the name of any output depends on the input's.
bool outputs_have_pattern(const Options *options);
// Whether any -o is of this format.
bool outputs_have_format(const Options *options, Format format);

// Whether any -o is -, the standard output.
bool outputs_print(const Options *options);

// These two are for the commands that score pixels.
bool names_raster(const char *path);
bool outputs_have_scores(const Options *options); // a raster or a preview

// This says which outputs are written once for each input. The others are of all the inputs together.
typedef enum { OUTPUTS_POOLED, OUTPUTS_EACH, OUTPUTS_RASTERS_EACH } OutputSharing;

// Claims all outputs and the checkpoint, and checks every file that the options name against them.
bool outputs_claim(Invocation *invocation, OutputSharing sharing, Error *error);

// Refuses output names that do not suit the number of inputs. outputs_claim calls it too.
bool outputs_check_patterns(const Options *options, OutputSharing sharing, Error *error);
// A table of jobs takes two steps. The files that each row reads are gathered, and then each row claims its
// outputs.
bool outputs_gather_row_inputs(const Invocation *invocation, Error *error);
bool outputs_claim_row(Invocation *invocation, const char *owner, Error *error);

// Whether some of the outputs are files, and all of those are there, with their headers.
bool outputs_exist(Outputs outputs);
// Finds out now what would otherwise fail only at the end.
bool check_writable(const char *path, Error *error);
