# What `make install` installs. No file names the prefix, so the tree may be moved as a whole.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Not in a wheel, which cannot hold the links that these versions need.
set_target_properties(lineal_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME lineal)
install(TARGETS lineal)
install(TARGETS lineal_shared EXPORT lineal INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

foreach(plugin lineal_cuda lineal_mpi)
  if(TARGET ${plugin})
    # A cluster's MPI is often outside the loader's path.
    set_target_properties(${plugin} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${plugin} DESTINATION ${CMAKE_INSTALL_LIBDIR}/lineal)
  endif()
endforeach()
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/base/plugins.c PROPERTIES
                            COMPILE_DEFINITIONS LIN_BIN_TO_LIB="${bin_to_lib}")

install(EXPORT lineal NAMESPACE lineal:: FILE lineal-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lineal)
write_basic_package_version_file(lineal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lineal-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lineal)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/lineal.pc.in lineal.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lineal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
