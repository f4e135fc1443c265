# hsicov_test(NAME SOURCES file... LIBRARIES target...): a cmocka program. Status 77 means skipped.
function(hsicov_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${TEST_LIBRARIES} hsicov_test_support)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

find_program(HSICOV_PYTHON python3 HINTS /usr/bin DOC "A Python with numpy and pytest, for the tests")

add_library(hsicov_test_support STATIC support.c)
target_link_libraries(hsicov_test_support PUBLIC hsicov_core PkgConfig::CMOCKA)

# What the tests labelled `threads` need. CI builds only this for ThreadSanitizer.
add_custom_target(thread_tests)

foreach(folder base core stream gpu backends read write sums analysis config engine library cli python fuzz)
  add_subdirectory(${folder})
  # Test programs look for the GDAL module beside themselves, as the program does.
  file(CREATE_LINK ../../hsicov-gdal.so ${CMAKE_CURRENT_BINARY_DIR}/${folder}/hsicov-gdal.so SYMBOLIC)
endforeach()
