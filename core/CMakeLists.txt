add_library(hsicov_core STATIC arena.c choice.c coverage.c cube.c error.c intake.c memory_source.c module.c moments.c parallel.c plan.c
            result.c screen.c stream.c sums.c tally.c validity.c)
target_link_libraries(hsicov_core PUBLIC Threads::Threads m PRIVATE ${CMAKE_DL_LIBS})
file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(hsicov_core PRIVATE LIBRARY_FROM_PROGRAM="${library_from_program}")
