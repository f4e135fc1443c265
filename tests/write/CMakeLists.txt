add_library(hsicov_test_folder STATIC folder.c)
target_link_libraries(hsicov_test_folder PUBLIC hsicov_test_support)

hsicov_test(write_raster SOURCES raster.c LIBRARIES hsicov_write hsicov_test_folder PkgConfig::GDAL)
hsicov_test(spectrum SOURCES spectrum.c LIBRARIES hsicov_spectrum)
