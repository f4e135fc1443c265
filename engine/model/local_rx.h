// What local RX needs beside a model: its limits, its memory and its warning.
#pragma once

#include "engine/input/input.h"

// Refuses windows that the cube cannot hold, or that cannot hold enough pixels.
bool local_rx_check(const Task *task, const Input *input, Error *error);

// Returns the least memory that scoring the input takes, or 0 without --window.
int64_t local_rx_bytes(const Settings *settings, const Input *input);

void local_rx_warn(const Log *log, const Task *task, const char *path, int64_t unscored);
