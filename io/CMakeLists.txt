add_library(hsicov_gdal_loader STATIC gdal_module.c)
target_link_libraries(hsicov_gdal_loader PUBLIC hsicov_core)
# So that no program is built beside a stale module, or none.
add_dependencies(hsicov_gdal_loader hsicov_gdal)
