#include "core/model_kinds.h"

#include <stddef.h>

#define KIND(id, name, ...) {MODEL_##id, #name, __VA_ARGS__},
const ModelKind model_kinds[] = {MODEL_KINDS(KIND)};

#define NAME(id, name, ...) #name,
const char *const method_names[] = {DETECTOR_KINDS(NAME) CLASSIFIER_KINDS(NAME) NULL};
