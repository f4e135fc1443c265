# What pip installs beside the Python files: one flat folder, laid out as a build folder is.
set(native DESTINATION hsicov/_native COMPONENT wheel)

target_sources(libhsicov PRIVATE lib/own_blas.c)
target_link_libraries(libhsicov PRIVATE PkgConfig::OPENBLAS)
# A file that took the system's cblas.h would otherwise fail only on import.
target_link_options(libhsicov PRIVATE LINKER:--no-undefined)
# A wheel holds no symbolic links, so a version would put the library in it three times.
set_property(TARGET libhsicov PROPERTY VERSION)
set_property(TARGET libhsicov PROPERTY SOVERSION)

set(parts hsicov libhsicov)
if(HSICOV_GDAL)
  list(APPEND parts hsicov_gdal)
endif()
# scripts/build-wheel sets this, and then has bundle.py add the libraries and rename their symbols.
if(HSICOV_BUNDLE)
  if(NOT HSICOV_GDAL OR NOT HSICOV_LIBCONFIG OR NOT MATIO_FOUND)
    message(FATAL_ERROR "A whole wheel needs GDAL, libdeflate, libconfig and libmatio")
  endif()
  target_sources(hsicov_gdal PRIVATE io/gdal/bundle.c)
  target_compile_definitions(hsicov_gdal PRIVATE BUNDLE_PREFIX="hsicov_own_")
endif()
if(TARGET hsicov_module)
  list(APPEND parts hsicov_module)
  # Where NVIDIA's wheels of cuBLAS 13 and 12 lie, in the same site-packages. A toolkit's own cuBLAS is the second choice.
  get_target_property(toolkit hsicov_module INSTALL_RPATH)
  set_property(TARGET hsicov_module PROPERTY
               INSTALL_RPATH $ORIGIN/../../nvidia/cu13/lib $ORIGIN/../../nvidia/cublas/lib ${toolkit})
endif()
add_custom_target(wheel DEPENDS ${parts})
install(TARGETS ${parts} ${native})
install(PROGRAMS ${openblas_libraries} ${native})
install(FILES ${openblas_licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME OpenBLAS.txt COMPONENT wheel)
install(FILES python/_hsicov_command.py DESTINATION . COMPONENT wheel)

# mag1c cannot be listed as a build requirement, as it would bring PyTorch with it.
execute_process(COMMAND ${CMAKE_COMMAND} -E env PYTHON=${Python_EXECUTABLE}
                        ${PROJECT_SOURCE_DIR}/scripts/get-methane-table ${PROJECT_BINARY_DIR}
                RESULT_VARIABLE failed)
if(failed AND HSICOV_BUNDLE)
  message(FATAL_ERROR "The methane table could not be fetched")
elseif(failed)
  message(WARNING "The methane table could not be fetched, so plume will need to be given an absorption.")
endif()
install(DIRECTORY ${PROJECT_BINARY_DIR}/methane ${native} OPTIONAL)
