add_library(hsicov_fake_device STATIC fake_device.c fake_work.c)
target_link_libraries(hsicov_fake_device PUBLIC hsicov_gpu)

hsicov_test(gpu_pacing SOURCES pacing.c LIBRARIES hsicov_gpu)

hsicov_test(gpu_forecast SOURCES forecast.c LIBRARIES hsicov_engine)

set(fake_choice LINKER:--wrap=gpu_load,--wrap=forecast_favours_gpu)
hsicov_test(gpu_survival SOURCES survival.c LIBRARIES hsicov_handle hsicov_fake_device)
target_link_options(test_gpu_survival PRIVATE ${fake_choice} LINKER:--wrap=pci_link_rate)
set_tests_properties(gpu_survival PROPERTIES LABELS threads ENVIRONMENT OPENBLAS_NUM_THREADS=1)
add_dependencies(thread_tests test_gpu_survival)

# For tests/cli/test_handover.py.
add_executable(hsicov-handover handover.c ${PROJECT_SOURCE_DIR}/app/main.c)
target_link_libraries(hsicov-handover PRIVATE hsicov_app hsicov_fake_device)
target_link_options(hsicov-handover PRIVATE ${fake_choice} LINKER:--wrap=cpu_create,--wrap=stream_close)

# The real module and CUDA runtime, over a driver that refuses with each of these errors.
if(TARGET hsicov_module)
  add_library(refusing_driver MODULE refusing_driver.c)
  set_target_properties(refusing_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY driver)
  set(errors 46 802 803 804 999)
  set(causes "card is busy" "driver is not ready" "does not match" "does not match" "likely faulted")
  foreach(error cause IN ZIP_LISTS errors causes)
    add_test(NAME gpu_driver_${error} COMMAND hsicov devices)
    set_tests_properties(gpu_driver_${error} PROPERTIES PASS_REGULAR_EXPRESSION "no GPU: [^(]*${cause}"
                         ENVIRONMENT "CUDA_ERROR=${error};LD_LIBRARY_PATH=$<TARGET_FILE_DIR:refusing_driver>:$ENV{LD_LIBRARY_PATH}")
  endforeach()
endif()

# For tests/python/test_card.py: a copy of the library, beside the fake device as its GPU module.
add_library(hsicov_fake_module MODULE fake_module.c)
target_link_libraries(hsicov_fake_module PRIVATE hsicov_fake_device)
set_target_properties(hsicov_fake_module PROPERTIES PREFIX "" OUTPUT_NAME hsicov-gpu
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake)
