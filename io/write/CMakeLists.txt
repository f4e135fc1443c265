add_library(hsicov_write STATIC
  csv.c envi.c json.c npy.c output.c raster.c raster_envi.c raster_tiff.c staged.c text.c)
target_link_libraries(hsicov_write PUBLIC hsicov_core PRIVATE PkgConfig::GDAL)

add_library(hsicov_spectrum STATIC ../read/spectrum.c ../read/spectrum_table.c)
target_link_libraries(hsicov_spectrum PUBLIC hsicov_core)
