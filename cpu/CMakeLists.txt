add_library(hsicov_cpu STATIC blas.c cpu.c distances.c exact.c gather.c kernel.c local_rx.c plain.c project.c real.c
            split.c)
target_link_libraries(hsicov_cpu PUBLIC hsicov_core PRIVATE PkgConfig::LAPACKE PkgConfig::OPENBLAS)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" HSICOV_X86)
if(HSICOV_X86)
  target_sources(hsicov_cpu PRIVATE x86/amx.c x86/amx_floats.c x86/avx2.c x86/avx512.c x86/float_sliver.c
                 x86/fma_avx2.c x86/fma_avx512.c x86/pairs.c x86/scores_avx2.c x86/scores_avx512.c
                 x86/tiles.c x86/winograd.c)
  # Without these, a loop that takes a root or has a condition is not vectorised.
  set_source_files_properties(x86/scores_avx2.c x86/scores_avx512.c PROPERTIES
                              COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
endif()
