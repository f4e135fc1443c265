# The host logic needs no CUDA, and is always built.
add_library(hsicov_gpu STATIC card.c card_array.c gpu.c launcher.c layout.c module.c pacer.c readback.c regroup.c)
target_link_libraries(hsicov_gpu PUBLIC hsicov_core)

if(HSICOV_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT HSICOV_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "hsicov: building for the CPU only, without the CUDA toolkit (12 or later)")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# nvcc's own list, as CMake's "all" knows only the cards of its day.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  set(all_architectures -arch=all --threads=0)
endif()
enable_language(CUDA)

# This links to no CUDA target, whose headers would come as system headers: nvcc then keeps quiet about errors
# in the macros that they define.
add_library(hsicov_kernels OBJECT kernels.cu)
list(JOIN HSICOV_WARNINGS "," host_warnings)
target_compile_options(hsicov_kernels PRIVATE ${all_architectures} -Wno-deprecated-gpu-targets
                       -Xcompiler=${host_warnings} $<$<BOOL:${HSICOV_WERROR}>:-Werror=all-warnings>)
set_target_properties(hsicov_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_VISIBILITY_PRESET hidden)

add_library(hsicov_module MODULE cuda.c)
target_link_libraries(hsicov_module PRIVATE hsicov_kernels CUDA::cudart_static Threads::Threads ${CMAKE_DL_LIBS})
# The path lets the module find the toolkit's cuBLAS where the loader has not been told of it.
set_target_properties(hsicov_module PROPERTIES
  OUTPUT_NAME hsicov-gpu PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  C_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY None
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
install(TARGETS hsicov_module LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hsicov)
