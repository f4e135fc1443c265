#include "engine/model/rebuild.h"

#include "base/blas_room.h"
#include "base/parallel.h"
#include "core/samples.h"

#include <cblas.h>
#include <string.h>

enum { SLICE_VALUES = 4096, LEAST_SLICE = 48 }; // a slice stays in the L1 cache, unless its pixels are long
enum { SHARE_VALUES = 1 << 18 };                // a thread takes so many at a time

// The mean is one more spectrum, whose score is 1.
typedef struct {
    const Context *context;
    const Rebuilding *what;
    int64_t bands, terms, slice, share;
    double *spectra; // terms x bands
    double *room;    // for each thread: a slice's scores, and then its values
} Rebuild;

VECTORISED static void narrow(const double *restrict wide, int64_t count, float *restrict single)
{
    for (int64_t i = 0; i < count; i++)
        single[i] = (float)wide[i];
}

static void load_scores(const Rebuild *rebuild, int64_t first, int64_t count, double *scores)
{
    const Rebuilding what = *rebuild->what;
    for (int64_t pixel = first; pixel < first + count; pixel++) {
        const char *at = what.scores + pixel * what.pixel_step;
        for (int64_t i = 1; i < rebuild->terms; i++, at += what.component_step)
            *scores++ = what.single ? *(const float *)at : *(const double *)at;
        *scores++ = 1;
    }
}

static bool rebuild_share(void *user, int thread, int64_t index, Error *error)
{
    const Rebuild *rebuild = user;
    const Rebuilding *what = rebuild->what;
    const int bands = (int)rebuild->bands, terms = (int)rebuild->terms;
    double *scores = rebuild->room + thread * rebuild->slice * (terms + bands),
           *wide = scores + rebuild->slice * terms;
    const int64_t start = index * rebuild->share, end = min64(start + rebuild->share, what->pixels);
    for (int64_t first = start; first < end; first += rebuild->slice) {
        const int64_t count = min64(rebuild->slice, end - first);
        load_scores(rebuild, first, count, scores);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, bands, terms, 1, scores, terms,
                    rebuild->spectra, bands, 0, what->single ? wide : (double *)what->values + first * bands,
                    bands);
        if (what->single)
            narrow(wide, count * bands, (float *)what->values + first * bands);
    }
    return thread || context_go_on(rebuild->context, (double)start / (double)what->pixels, error);
}

bool rebuild_pixels(const Context *context, const Rebuilding *what, Error *error)
{
    const Model *model = what->model;
    const int64_t bands = model->summed.bands, count = model->components.count;
    const int64_t slice = max64(1, min64(what->pixels, max64(LEAST_SLICE, SLICE_VALUES / bands)));
    Rebuild rebuild = {context,   what,  bands,
                       count + 1, slice, .share = round_up(SHARE_VALUES / bands, slice)};
    const int64_t shares = divide_up(what->pixels, rebuild.share);
    const int threads = (int)max64(1, min64(context->devices.threads, shares));
    Arena arena = {0};
    rebuild.spectra = arena_alloc(&arena, rebuild.terms * bands, sizeof(double), error);
    rebuild.room = arena_alloc(&arena, threads * slice * (rebuild.terms + bands), sizeof(double), error);
    if (!error->status) {
        memcpy(rebuild.spectra, model->components.spectra, (size_t)(count * bands) * sizeof(double));
        memcpy(rebuild.spectra + count * bands, model->mean, (size_t)bands * sizeof(double));
    }
    const bool ok = !error->status && blas_make_room(threads, error) &&
                    parallel_for(threads, shares, rebuild_share, &rebuild, error);
    arena_free(&arena);
    return ok;
}
