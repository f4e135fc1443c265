add_library(hsicov_base STATIC
  arena.c blas_room.c blas_threads.c error.c machine.c module.c parallel.c paths.c pci.c provenance.c
  redact.c terms.c visit.c writer.c)
option(HSICOV_POSIX "Do without Linux's own calls, as on other systems" OFF)
if(HSICOV_POSIX OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(hsicov_base PRIVATE posix.c)
else()
  target_sources(hsicov_base PRIVATE linux.c)
  # Still compiled, so that the warnings and clang-tidy see it.
  add_library(hsicov_posix OBJECT posix.c)
endif()
target_link_libraries(hsicov_base PUBLIC Threads::Threads m PRIVATE ${CMAKE_DL_LIBS})
file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(hsicov_base PRIVATE LIBRARY_FROM_PROGRAM="${library_from_program}")
