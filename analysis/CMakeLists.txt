file(GLOB models CONFIGURE_DEPENDS models/*.c)
add_library(hsicov_analysis STATIC
  absorption.c class_axes.c classes.c components.c dense.c fit.c gas.c gas_pixels.c matrices.c rounding.c
  shrinkage.c stretch.c survey_filter.c survey_maps.c survey_plumes.c whitening.c ${models})
target_link_libraries(hsicov_analysis PUBLIC hsicov_core PRIVATE PkgConfig::LAPACKE PkgConfig::OPENBLAS)
