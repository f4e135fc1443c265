// Chooses a back end and a plan, and keeps the back end open from one cube to the next.
#pragma once

#include "engine/pass/forecast.h"
#include "engine/pass/kept.h"
#include "engine/sums/ranks.h"

typedef struct {
    const Settings *settings;
    Log log;
    Ranks ranks;
    int cores, threads; // that the machine gives, and that are used

    Backend *cpu, *gpu; // each is made when it is first wanted
    bool gpu_lost;      // missing, or failed: `auto` does not try again
    bool noted_slow_fp64;
    bool on_card; // the values of the last plan lie on a GPU, so no other device can take them
    int card;     // that GPU

    OpenBackends open; // for the last pass; the first is `cpu` or `gpu`
    Pace pace;         // of the CPU at those tasks
} Devices;

Devices devices_of(const Settings *settings, Log log, Ranks ranks);
void devices_close_backend(Devices *devices); // gives its memory back
void devices_lose_gpu(Devices *devices);
void devices_close(Devices *devices);
// Hands what is open for an array on a GPU to later calls, whatever their handle.
void devices_keep(Devices *devices);

// Whether `auto` should have the GPU from now on.
bool devices_want_gpu(const Devices *devices, const PlanRequest *request, WorkLeft left);

// Fills in the request's threads and budgets.
void devices_give_budgets(const Devices *devices, PlanRequest *request);
// Fills in the same, makes the plan, and returns the back end that would run it. It allocates nothing.
Backend *devices_plan(Devices *devices, PlanRequest *request, WorkLeft left, Plan *plan, Error *error);
// Plans likewise, and opens a back end for each work, with a smaller plan if memory is refused.
Backend *devices_prepare(Devices *devices, PlanRequest *request, WorkLeft left, Plan *plan, Error *error);

// A plan in words.
typedef struct {
    char text[400];
} PlanText;
PlanText plan_in_words(const char *device, const char *route, const Plan *plan, int64_t passes);
PlanText devices_describe(const Backend *backend, const PlanRequest *request, const Plan *plan);
