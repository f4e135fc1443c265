add_library(hsicov_core STATIC arena.c choice.c coverage.c cube.c error.c memory_source.c moments.c parallel.c plan.c result.c screen.c
            stream.c sums.c tally.c validity.c)
target_link_libraries(hsicov_core PUBLIC Threads::Threads m)
