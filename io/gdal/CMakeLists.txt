add_library(hsicov_gdal MODULE
  calls.c chunks.c entries.c filters.c forks.c products.c
  array/array.c array/candidates.c array/choice.c array/container.c array/grid.c array/item.c array/joined.c
  array/metadata.c array/netcdf_classic.c array/reader.c array/zarr_chunks.c array/zarr_version.c
  hdf5/file.c hdf5/gaps.c hdf5/library.c hdf5/storage.c
  map/georeference.c map/grid_mapping.c map/envi_keys.c
  raster/envi_reader.c raster/mask_reader.c raster/masked.c raster/metadata.c raster/pcidsk_size.c raster/product.c
  raster/raster.c raster/storage.c
  remote/courier.c remote/file_system.c remote/ledger.c remote/local_copy.c remote/request.c remote/route.c
  remote/virtual_file.c
  tiff/checksums.c tiff/chunks.c tiff/layout.c tiff/pages.c
  vector/geojson.c vector/outlines.c vector/rasterise.c vector/shape_store.c vector/vector.c)
target_link_libraries(hsicov_gdal PRIVATE
  hsicov_read_objects PkgConfig::LIBDEFLATE PkgConfig::ZLIB PkgConfig::GDAL ${CMAKE_DL_LIBS})
target_link_options(hsicov_gdal PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hsicov_gdal PROPERTIES
  OUTPUT_NAME hsicov-gdal PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
hsicov_install(hsicov_gdal LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hsicov)

pkg_check_modules(MATIO IMPORTED_TARGET matio)
if(MATIO_FOUND)
  target_sources(hsicov_gdal PRIVATE ../mat/elements.c ../mat/mat5.c ../mat/variables.c)
  target_link_libraries(hsicov_gdal PRIVATE PkgConfig::MATIO)
else()
  message(STATUS "hsicov: building without libmatio, so MATLAB 5 files will be refused")
  target_sources(hsicov_gdal PRIVATE ../mat/absent.c)
endif()
