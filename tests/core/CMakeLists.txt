hsicov_test(core_moments SOURCES moments.c)

add_executable(divide divide.c)
target_link_libraries(divide PRIVATE hsicov_core)
add_test(NAME core_quotients COMMAND ${HSICOV_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/quotients.py
                                     ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:divide>)
