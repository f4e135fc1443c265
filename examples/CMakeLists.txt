# A project of its own, built against an installed hsicov.
cmake_minimum_required(VERSION 3.22)
project(variances LANGUAGES C)

find_package(hsicov 1 REQUIRED)
add_executable(variances variances.c)
target_link_libraries(variances PRIVATE hsicov::hsicov)
