file(GLOB report_files CONFIGURE_DEPENDS matrix/report/*)
add_custom_command(
  OUTPUT report_page.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=report_page.c -P ${CMAKE_CURRENT_SOURCE_DIR}/matrix/report/embed.cmake
  DEPENDS ${report_files}
  VERBATIM)

# Helpers with no state, which the GDAL module also links.
add_library(hsicov_read_objects OBJECT
  attributes/bands.c attributes/list.c attributes/meaning.c attributes/validity.c
  common/axes.c common/brick.c common/file.c common/input_format.c common/metadata.c common/number_text.c
  common/raw.c common/shuffle.c common/spill.c common/temporary.c common/wavelengths.c)
target_link_libraries(hsicov_read_objects PUBLIC hsicov_core)

add_library(hsicov_io STATIC
  foreign.c layer_name.c overwrite.c raster_files.c result_files.c source.c
  common/decimal.c common/format.c common/gdal_module.c common/staged.c common/strip_file.c common/text.c
  common/record.c common/temp_cube.c common/transposed.c common/watch.c
  envi/alpha.c envi/envi.c envi/gzip.c envi/header.c envi/header_keys.c envi/pairing.c envi/sidecars.c
  gas/list_files.c gas/locator.c gas/noise_model.c gas/plane.c gas/radiance_table.c
  hcs/read.c hcs/write.c
  map/glt.c map/grid.c map/ortho.c map/swath.c
  matrix/csv.c matrix/envi.c matrix/html.c matrix/json.c matrix/npy.c matrix/output.c matrix/png.c
  npy/floats.c npy/header.c npy/npy.c
  picture/palette.c picture/pictures.c picture/png.c picture/thumbnail.c
  raster/overlay.c raster/raster.c
  spectrum/array.c spectrum/columns.c spectrum/fields.c spectrum/layout.c spectrum/library.c spectrum/pick.c
  spectrum/resample.c spectrum/spectrum.c spectrum/table.c spectrum/titles.c
  ${CMAKE_CURRENT_BINARY_DIR}/report_page.c)
target_link_libraries(hsicov_io PUBLIC hsicov_core PRIVATE hsicov_read_objects PkgConfig::ZLIB)

if(HSICOV_GDAL)
  add_subdirectory(gdal)
  # So that no program is built beside a stale module, or none.
  add_dependencies(hsicov_io hsicov_gdal)
else()
  message(STATUS "hsicov: building without GDAL (or libdeflate), so only ENVI and .npy files will be read")
endif()

# The methane table is there if scripts/get-methane-table has fetched it.
install(DIRECTORY ${PROJECT_BINARY_DIR}/methane DESTINATION ${CMAKE_INSTALL_LIBDIR}/hsicov OPTIONAL)
