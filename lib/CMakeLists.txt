add_library(hsicov_handle OBJECT attributes.c cube.c destination.c file.c handle.c model.c pixels.c plume.c raster.c results.c scores.c)
target_link_libraries(hsicov_handle PUBLIC hsicov_config hsicov_engine)
add_library(libhsicov SHARED)
target_link_libraries(libhsicov PRIVATE hsicov_handle)
if(NOT APPLE)
  target_link_options(libhsicov PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hsicov.map)
endif()
target_include_directories(libhsicov INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libhsicov PROPERTIES
  OUTPUT_NAME hsicov EXPORT_NAME hsicov VERSION ${PROJECT_VERSION} SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/hsicov.map)
hsicov_install(libhsicov EXPORT hsicov)
install(FILES ${PROJECT_SOURCE_DIR}/include/hsicov.h TYPE INCLUDE)
