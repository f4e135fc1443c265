// The loop of every command that makes sums. For each turn of groups the data go one way: from cubes or saved
// sums to moments, to a model, to results, and to scores.
#pragma once

#include "engine/model/project.h"
#include "engine/results/results.h"
#include "engine/sums/accumulate.h"
#include "engine/sums/stored.h"

// Each stage that is NULL is left out.
typedef struct {
    Accumulation summing; // its reserve is that of all the stages; with `stored`, it needs no cube
    StoredSums *stored;   // in place of summing the cubes
    const Training *training;
    Model *model;     // it gets the noise of `summing`, whose differences are then freed
    Results *results; // among ranks, only rank 0 has any
    Scores *scores;
    ProgressSpan span;
    int64_t *confusion; // for the heading; the caller fills it
} Job;

// `sums` are the stored ones, or else start empty and are the caller's to free. They are left with the groups
// of the last turn. The caller finishes the results and the scores.
bool job_run(Context *context, const Job *job, Sums *sums, Error *error);

// As job_run, but also sums the noise into the job's differences. That takes a second reading only if the
// budget cannot hold both sets of sums.
bool job_run_with_noise(Context *context, Job job, Noise direction, Sums *sums, Error *error);

// Returns the job's `summing`, completed with what its other stages need.
Accumulation job_summing(const Context *context, const Job *job);
// Returns the memory that stays in use while the groups that `sums` holds are scored.
int64_t job_held_bytes(const Context *context, const Job *job, const Sums *sums);
