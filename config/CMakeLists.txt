add_library(hsicov_config STATIC
  check.c csv.c flags.c guard.c help.c list.c names.c print.c record.c set.c table.c text.c values.c)
target_link_libraries(hsicov_config PUBLIC hsicov_core)
if(HSICOV_LIBCONFIG)
  target_sources(hsicov_config PRIVATE file.c)
  target_link_libraries(hsicov_config PRIVATE PkgConfig::LIBCONFIG)
else()
  message(STATUS "hsicov: building without libconfig, so .cfg files will be refused")
  target_sources(hsicov_config PRIVATE file_absent.c)
endif()

add_executable(write_manual manual.c)
target_link_libraries(write_manual PRIVATE hsicov_config)
set(man_page ${PROJECT_BINARY_DIR}/hsicov.1)
set(completion ${PROJECT_BINARY_DIR}/hsicov.bash)
add_custom_command(OUTPUT ${man_page} ${completion} ${PROJECT_BINARY_DIR}/option-tables.md
                   COMMAND write_manual DEPENDS write_manual WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                   COMMENT "Writing the man page and the bash completion")
add_custom_target(manual ALL DEPENDS ${man_page} ${completion})

install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME hsicov)
