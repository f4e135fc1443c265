# Read by cpack, which without this tool would make a package that depends on nothing.
find_program(shlibdeps dpkg-shlibdeps)
if(CPACK_GENERATOR STREQUAL "DEB" AND NOT shlibdeps)
  message(FATAL_ERROR "dpkg-shlibdeps is missing; install dpkg-dev")
endif()
