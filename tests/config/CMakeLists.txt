add_library(hsicov_test_options STATIC common.c)
target_link_libraries(hsicov_test_options PUBLIC hsicov_config hsicov_test_support)

foreach(topic check files flags texts)
  hsicov_test(options_${topic} SOURCES ${topic}.c LIBRARIES hsicov_test_options)
endforeach()
add_dependencies(test_options_texts manual)
target_compile_definitions(test_options_texts PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                      BUILD_FOLDER="${PROJECT_BINARY_DIR}")

# A locale for the test, where the system has the sources (Debian's `locales`).
if(EXISTS /usr/share/i18n/locales/tr_TR)
  add_custom_command(OUTPUT tr_TR/LC_NUMERIC COMMAND localedef -i tr_TR -f ISO-8859-9 ./tr_TR)
  target_sources(test_options_texts PRIVATE tr_TR/LC_NUMERIC)
endif()

add_test(NAME completion
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/completion.sh ${PROJECT_BINARY_DIR}/hsicov.bash)
