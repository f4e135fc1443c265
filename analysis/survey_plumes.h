// Outlines the plumes in the survey's maps, and weighs them.
#pragma once

#include "analysis/survey_maps.h"
#include "core/gas.h"

// Marks the pixels that are in and near plumes.
void survey_outline(const SurveyMaps *maps);

// Completes the maps, and lists the plumes from the heaviest down, with lines and samples of the maps. The
// list's pixel size, wind and molar mass must be set.
bool survey_finish(SurveyMaps *maps, PlumeList *list, Arena *arena, Error *error);
