add_library(hsicov_gdal MODULE
  array.c array_choice.c array_grid.c array_item.c array_metadata.c array_nodata.c array_reader.c calls.c candidates.c
  checksums.c chunks.c container.c entries.c envi_reader.c file_system.c filters.c georeference.c geojson.c grid_mapping.c
 
  hdf5_library.c hdf5_storage.c joined.c map_keys.c masked.c netcdf_classic.c pcidsk_size.c products.c raster.c
  raster_mask.c raster_metadata.c raster_product.c raster_storage.c rasterise.c remote.c tiff_chunks.c tiff_layout.c
  tiff_pages.c vector.c virtual_file.c zarr_chunks.c zarr_version.c)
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
