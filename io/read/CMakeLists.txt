add_library(hsicov_read STATIC
  envi.c file.c gdal_calls.c gzip.c header.c header_keys.c metadata.c pairing.c raw.c source.c)
target_link_libraries(hsicov_read PUBLIC hsicov_core PRIVATE PkgConfig::GDAL PkgConfig::ZLIB)
