# What tells other builds where the installed library is, and the Debian package.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hsicov)
install(EXPORT hsicov NAMESPACE hsicov:: FILE hsicov-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hsicov-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hsicov-config-version.cmake DESTINATION ${package_folder})

# Relative, as `cmake --install --prefix` may choose the place later.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/hsicov.pc.in hsicov.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hsicov.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The GPU module has the CUDA runtime inside it and opens cuBLAS itself, so no CUDA package is among the
# dependencies that dpkg-shlibdeps finds.
set(CPACK_GENERATOR DEB)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageTools.cmake)
set(CPACK_PACKAGE_CONTACT "The hsicov authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Streams a cube under a memory budget, on the CPU or an NVIDIA GPU.
Has the command, the C library and its header.")
include(CPack)
