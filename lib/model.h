// What is behind the library's model.
#pragma once

#include "engine/model/model.h"

struct hsicov_model {
    Model fitted;
};
