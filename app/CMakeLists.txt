add_library(hsicov_app OBJECT
  batch.c blas.c checkpoint.c console.c covariance.c devices.c info.c info_json.c invocation.c merge.c
  outputs.c plume.c program.c rows.c scoring.c signals.c tally.c transform.c usage.c)
target_link_libraries(hsicov_app PUBLIC hsicov_config hsicov_engine PkgConfig::OPENBLAS)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(hsicov main.c)
target_link_libraries(hsicov PRIVATE hsicov_app)
hsicov_install(hsicov)

if(HSICOV_MPI)
  find_package(MPI COMPONENTS C QUIET)
endif()
if(HSICOV_MPI AND MPI_C_FOUND)
  add_executable(hsicov-mpi mpi.c)
  target_link_libraries(hsicov-mpi PRIVATE hsicov_app MPI::MPI_C)
  hsicov_install(hsicov-mpi)
else()
  message(STATUS "hsicov: building without hsicov-mpi")
endif()
