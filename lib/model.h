// What is behind the library's model.
#pragma once

#include "engine/model/model.h"
#include "engine/sums/stored.h"

struct hsicov_model {
    Model fitted;
    StoredSums origin; // only their header, to which each cube is held
};
