hsicov_test(core_blas_room SOURCES blas_room.c LIBRARIES hsicov_cpu PkgConfig::OPENBLAS)
# Threads of OpenBLAS would race the test for the address space.
set_tests_properties(core_blas_room PROPERTIES TIMEOUT 20 ENVIRONMENT OPENBLAS_NUM_THREADS=1)
hsicov_test(core_machine SOURCES machine.c LIBRARIES hsicov_api)
hsicov_test(core_moments SOURCES moments.c)
hsicov_test(core_plan SOURCES plan.c LIBRARIES hsicov_cpu)
hsicov_test(core_validity SOURCES validity.c)
