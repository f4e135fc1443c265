# These also go into the GDAL module.
add_library(hsicov_read_objects OBJECT
  envi.c file.c gzip.c header.c header_keys.c metadata.c pairing.c raw.c shuffle.c source.c)
target_link_libraries(hsicov_read_objects PUBLIC hsicov_core PkgConfig::ZLIB)

add_library(hsicov_read STATIC spectrum.c spectrum_table.c)
target_link_libraries(hsicov_read PUBLIC hsicov_core PRIVATE hsicov_read_objects hsicov_gdal_loader)
