# Each test_NAME.py runs the program as a user would, and is the CTest test cli_NAME.
# HSICOV_TEST_FLAGS in the environment is added to every command that reads pixels: "--device gpu".
execute_process(COMMAND ${HSICOV_PYTHON} -c "import numpy, pytest" RESULT_VARIABLE lacking ERROR_QUIET)
if(lacking)
  message(WARNING "hsicov: leaving out the end-to-end tests, which need Python with numpy and pytest")
  return()
endif()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  cmake_path(GET file STEM name)
  string(REPLACE test_ cli_ name ${name})
  add_test(NAME ${name} COMMAND ${HSICOV_PYTHON} -B -m pytest ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT HSICOV=$<TARGET_FILE:hsicov> LABELS cli TIMEOUT 600)
endforeach()
