// What is behind the library's model.
#pragma once

#include "engine/model/model.h"
#include "lib/handle.h"

struct hsicov_model {
    Model fitted;
};

// Refuses a training that does not suit the handle's task and options.
bool training_check(const hsicov *handle, const hsicov_training *training, Error *error);

GivenTargets training_given_targets(const hsicov *handle, const hsicov_training *training);
