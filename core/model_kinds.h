// The kinds of model. To add one, give it a row here and its fit_NAME in a file of analysis/models/.
#pragma once

#include "core/projection.h"

#include <stdbool.h>

// What the weights of a projection are.
typedef enum {
    ROWS_WHITENING,  // a triangle that whitens the pixel, or with -k a row for each component
    ROWS_FILTERS,    // a row for each target
    ROWS_SCALES,     // a factor for each band
    ROWS_COMPONENTS, // a row for each component
    ROWS_CLASSES,    // the axes along which a ClassRule tells the classes apart
} ModelRows;

typedef struct {
    int id;            // its ModelId
    const char *name;  // as a command or --method spells it
    const char *label; // of its scores
    Score score;
    ModelRows rows;
    bool needs_target, needs_noise;
    bool inverts;   // it inverts the covariance, or with -k its first principal components
    bool from_zero; // it measures pixels from 0 and not from their mean, so a file's offsets matter to it
    bool whitens_each_class; // a classifier that does not pool their covariances
} ModelKind;

// Each row has the id, the name, and then the rest of the ModelKind. The first two lists are the values of
// --method.
#define DETECTOR_KINDS(ROW)                                                                                  \
    ROW(RX, rx, "RX", SCORE_ENERGY, ROWS_WHITENING, .inverts = true)                                         \
    ROW(MF, mf, "MF", SCORE_LINEAR, ROWS_FILTERS, .inverts = true, .needs_target = true)                     \
    ROW(ACE, ace, "ACE", SCORE_COSINE, ROWS_WHITENING, .inverts = true, .needs_target = true)                \
    ROW(SAM, sam, "SAM", SCORE_ANGLE, ROWS_SCALES, .needs_target = true, .from_zero = true)                  \
    ROW(CEM, cem, "CEM", SCORE_LINEAR, ROWS_FILTERS, .inverts = true, .needs_target = true, .from_zero = true)

#define CLASSIFIER_KINDS(ROW)                                                                                \
    ROW(GAUSSIAN, gaussian, "Gaussian", SCORE_LINEAR, ROWS_CLASSES, .inverts = true,                         \
        .whitens_each_class = true)                                                                          \
    ROW(MAHALANOBIS, mahalanobis, "Mahalanobis", SCORE_LINEAR, ROWS_CLASSES, .inverts = true)

// The projection of local RX only gives the axes along which its windows take their statistics.
#define MODEL_KINDS(ROW)                                                                                     \
    DETECTOR_KINDS(ROW)                                                                                      \
    CLASSIFIER_KINDS(ROW)                                                                                    \
    ROW(LOCAL_RX, local_rx, "RX", SCORE_LINEAR, ROWS_WHITENING, .inverts = true)                             \
    ROW(PCA, pca, "PC", SCORE_LINEAR, ROWS_COMPONENTS, .needs_noise = false)                                 \
    ROW(MNF, mnf, "MNF", SCORE_LINEAR, ROWS_COMPONENTS, .needs_noise = true)

#define MODEL_ID(id, ...) MODEL_##id,
typedef enum { MODEL_KINDS(MODEL_ID) } ModelId;

extern const ModelKind model_kinds[];    // by ModelId
extern const char *const method_names[]; // of the detectors and classifiers, by ModelId; ends in NULL

static inline bool model_has_background(const ModelKind *kind)
{
    return kind->rows != ROWS_SCALES;
}

static inline bool model_classifies(const ModelKind *kind)
{
    return kind->rows == ROWS_CLASSES;
}

static inline bool model_has_components(const ModelKind *kind)
{
    return kind->rows == ROWS_COMPONENTS;
}
