// The memory that fitting and keeping a model takes.
#pragma once

#include "engine/context.h"

// Returns the largest shape that the model's projections can have. A fit may use fewer rows.
ProjectionShape model_shape(const Settings *settings, const ModelKind *kind, int64_t targets, int64_t bands);
// Whether the spectra of its components differ from their weights, and so take as much memory again.
bool model_has_own_spectra(const Settings *settings, const ModelKind *kind);
// The threads that may fit groups at once.
int model_fitting_threads(const Context *context, const SumsHeader *header);
// This includes plan_margin, so that a run that can sum its cube can score it too. `rescales` is whether a
// cube may be scaled otherwise than the model, which takes a copy of each projection.
Reserve model_reserve(const Context *context, const ModelKind *kind, int64_t targets,
                      const SumsHeader *header, bool rescales);
