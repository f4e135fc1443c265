#include "gpu/regroup.h"

int64_t regroup_bytes(int64_t most_pixels)
{
    return most_pixels * (int64_t)(sizeof(uint32_t) + sizeof(RunSize));
}

bool regroup_init(Regrouping *regrouping, int64_t most_pixels, Arena *arena, Error *error)
{
    *regrouping = (Regrouping){.pixels = arena_alloc(arena, most_pixels, sizeof(uint32_t), error),
                               .runs = arena_alloc(arena, most_pixels, sizeof(RunSize), error)};
    return regrouping->pixels && regrouping->runs;
}

void regroup_clear(Regrouping *regrouping)
{
    regrouping->count = regrouping->run_count = 0;
}

bool regroup_admits(const Regrouping *regrouping, const Block *block)
{
    const bool alike =
        block->strides.band == regrouping->band_stride && block->neighbour == regrouping->neighbour;
    return alike || !regrouping->count;
}

void regroup_add(Regrouping *regrouping, const Block *block, int64_t start)
{
    regrouping->band_stride = block->strides.band;
    regrouping->neighbour = block->neighbour;
    uint32_t *pixel = regrouping->pixels + regrouping->count;
    for (const Run *run = block->runs; run < block->runs + block->run_count; run++) {
        regrouping->runs[regrouping->run_count++] = (RunSize){(int32_t)run->group, (int32_t)run->count};
        for (int64_t i = run->first; i < run->first + run->count; i++)
            *pixel++ = (uint32_t)start + block->pixels[i];
    }
    regrouping->count = pixel - regrouping->pixels;
}

// This is a counting sort of the pixels by group.
int64_t regroup_finish(Regrouping *regrouping, int64_t groups, StepSlice place, uint32_t *list,
                       StepSlice *runs)
{
    const RunSize *const end = regrouping->runs + regrouping->run_count;
    for (int64_t group = 0; group < groups; group++)
        runs[group] = (StepSlice){.block = place.block,
                                  .group = (int32_t)group,
                                  .band_stride = (int32_t)regrouping->band_stride,
                                  .neighbour = (int32_t)regrouping->neighbour};
    for (const RunSize *part = regrouping->runs; part < end; part++)
        runs[part->group].count += part->count;
    for (int64_t group = 0, first = 0; group < groups; group++) {
        runs[group].first = (uint32_t)first;
        first += runs[group].count;
        runs[group].count = 0;
    }
    const uint32_t *pixel = regrouping->pixels;
    for (const RunSize *part = regrouping->runs; part < end; part++) {
        StepSlice *run = &runs[part->group];
        uint32_t *to = list + run->first + run->count;
        run->count += part->count;
        for (const uint32_t *last = pixel + part->count; pixel < last;)
            *to++ = *pixel++;
    }
    int64_t kept = 0;
    for (int64_t group = 0; group < groups; group++) {
        runs[group].first += place.first;
        if (runs[group].count)
            runs[kept++] = runs[group];
    }
    regroup_clear(regrouping);
    return kept;
}
