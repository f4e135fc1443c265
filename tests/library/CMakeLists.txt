hsicov_test(library_handles SOURCES handles.c LIBRARIES libhsicov)
set_tests_properties(library_handles PROPERTIES LABELS threads)
add_dependencies(thread_tests test_library_handles)

hsicov_test(library_cubes SOURCES cubes.c LIBRARIES libhsicov)
hsicov_test(library_models SOURCES models.c LIBRARIES libhsicov)
hsicov_test(library_frozen_client SOURCES frozen_client.c LIBRARIES libhsicov)

# Built here only so that the warnings and clang-tidy see it.
add_library(example_objects OBJECT ${PROJECT_SOURCE_DIR}/examples/variances.c)

if(HSICOV_SANITIZE)
  set(client_flags -fsanitize=${HSICOV_SANITIZE})
endif()
add_test(NAME library_installed
         COMMAND ${HSICOV_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/installed.py)
set_tests_properties(library_installed PROPERTIES TIMEOUT 300 ENVIRONMENT
                     "HSICOV_BUILD=${PROJECT_BINARY_DIR};CFLAGS=${client_flags}")
