add_library(hsicov_core STATIC arena.c cube.c error.c result.c)
target_link_libraries(hsicov_core PUBLIC Threads::Threads m)
