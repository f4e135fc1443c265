add_library(hsicov_core STATIC
  counts.c coverage.c cube.c cut.c fill_signs.c gas.c georeference.c join.c memory_source.c model_kinds.c moments.c
  nodata.c settings.c sums.c validity.c)
target_link_libraries(hsicov_core PUBLIC hsicov_base)
