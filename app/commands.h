// The commands, each in a file of its own.
#pragma once

#include "app/invocation.h"

bool run_covariance(Invocation *invocation, Error *error);
bool run_merge(Invocation *invocation, Error *error);
bool run_transform(Invocation *invocation, Error *error); // pca, mnf, detect and classify
bool run_plume(Invocation *invocation, Error *error);
bool run_info(Invocation *invocation, Error *error);
bool run_devices(Invocation *invocation, Error *error);
