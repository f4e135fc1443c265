add_library(hsicov_read STATIC
  array.c array_choice.c array_metadata.c array_trap.c envi.c file.c gdal_calls.c gzip.c header.c header_keys.c
  metadata.c netcdf_size.c pairing.c raster.c raster_metadata.c raster_storage.c raw.c shuffle.c source.c)
target_link_libraries(hsicov_read PUBLIC hsicov_core PRIVATE PkgConfig::GDAL PkgConfig::ZLIB ${CMAKE_DL_LIBS})
