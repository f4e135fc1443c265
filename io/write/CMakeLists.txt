add_custom_command(
  OUTPUT report_page.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=report_page.c -P ${CMAKE_CURRENT_SOURCE_DIR}/report/embed.cmake
  DEPENDS report/curves.js report/embed.cmake report/heatmap.js report/page.css report/page.html report/page.js
          report/plot.js
  VERBATIM)

add_library(hsicov_write STATIC
  csv.c decimal.c envi.c html.c json.c npy.c output.c png.c raster.c raster_envi.c staged.c text.c
  ${CMAKE_CURRENT_BINARY_DIR}/report_page.c)
target_link_libraries(hsicov_write PUBLIC hsicov_core PRIVATE hsicov_gdal_loader PkgConfig::ZLIB)
