cmake_minimum_required(VERSION 3.22)
project(hsicov VERSION 2.0.0 LANGUAGES C
        DESCRIPTION "Band covariance of hyperspectral cubes of any size")

option(HSICOV_CUDA "Build the GPU module, if the CUDA toolkit is found" ON)
option(HSICOV_MPI "Build hsicov-mpi, if MPI is found" ON)
option(HSICOV_GDAL "Build the GDAL module, for formats other than ENVI and .npy" ON)
option(HSICOV_LIBCONFIG "Read .cfg files" ON)
option(HSICOV_TESTS "Build the tests, which need cmocka, GDAL and libconfig" ON)
option(HSICOV_WERROR "Treat warnings as errors" OFF)
set(HSICOV_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
# pip builds through scikit-build-core, which sets SKBUILD.
if(SKBUILD)
  set(kind_of_build cmake/wheel)
else()
  set(kind_of_build cmake)
endif()
include(${kind_of_build}/Libraries.cmake)

set(HSICOV_WARNINGS -Wall -Wextra -Wconversion -Wshadow)
if(HSICOV_WERROR)
  list(APPEND HSICOV_WARNINGS -Werror)
endif()
# No contraction: a result must not depend on whether the compiler fused a multiply and an add.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${HSICOV_WARNINGS};-ffp-contract=off>")
if(NOT APPLE)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
endif()
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>" HSICOV_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
if(HSICOV_SANITIZE)
  # Beyond -O1, instrumenting the unrolled kernels takes minutes.
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=${HSICOV_SANITIZE};-fno-sanitize-recover=all;-O1;-g1>")
  add_link_options(-fsanitize=${HSICOV_SANITIZE})
endif()

# What is installed keeps the path that it was linked with, and so finds libraries that the loader has not been told
# of. A path that changed on install would be padded with an empty entry, which means the current folder.
function(hsicov_install target)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN})
endfunction()

foreach(folder base core stream cpu gpu analysis io config engine lib app bench)
  add_subdirectory(${folder})
endforeach()

include(${kind_of_build}/Package.cmake)

if(HSICOV_TESTS)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
endif()
if(HSICOV_TESTS AND HSICOV_GDAL AND HSICOV_LIBCONFIG AND CMOCKA_FOUND)
  enable_testing()
  add_subdirectory(tests)
else()
  message(STATUS "hsicov: building without the tests")
endif()
