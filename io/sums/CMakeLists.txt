add_library(hsicov_sums STATIC read.c write.c)
target_link_libraries(hsicov_sums PUBLIC hsicov_write PRIVATE PkgConfig::ZLIB)
