add_library(hsicov_cpu STATIC amx.c avx2.c avx512.c blas_room.c cpu.c exact.c gather.c kernel.c pairs.c plain.c
            project.c real.c winograd.c)
target_link_libraries(hsicov_cpu PUBLIC hsicov_core PRIVATE PkgConfig::OPENBLAS)
