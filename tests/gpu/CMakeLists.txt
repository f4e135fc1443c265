add_library(hsicov_fake_device STATIC fake_device.c fake_work.c)
target_link_libraries(hsicov_fake_device PUBLIC hsicov_gpu)

hsicov_test(gpu_pacing SOURCES pacing.c LIBRARIES hsicov_gpu)

hsicov_test(gpu_survival SOURCES survival.c LIBRARIES hsicov_handle hsicov_api hsicov_fake_device)
target_link_options(test_gpu_survival PRIVATE LINKER:--wrap=gpu_load,--wrap=cpu_seconds)
set_tests_properties(gpu_survival PROPERTIES LABELS threads ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_dependencies(thread_tests test_gpu_survival)
