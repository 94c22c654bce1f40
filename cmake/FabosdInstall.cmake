# Installs the headers, the archives, a CMake package and pkg-config files. The tree can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fabosd)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS fabosd EXPORT fabosd-targets)
install(EXPORT fabosd-targets NAMESPACE fabosd:: DESTINATION ${package_dir})

configure_file(cmake/fabosd-config.cmake.in fabosd-config.cmake @ONLY)
write_basic_package_version_file(fabosd-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fabosd-config.cmake
              ${PROJECT_BINARY_DIR}/fabosd-config-version.cmake
        DESTINATION ${package_dir})

# There are only archives, so Libs is the whole link line and nobody needs --static.
function(fabosd_pkg_config name description requires libs)
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/fabosd.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

get_target_property(needs_rt fabosd FABOSD_NEEDS_RT)
if(needs_rt)
  set(rt_flag " -lrt")
endif()
fabosd_pkg_config(fabosd "${PROJECT_DESCRIPTION}" "" "-pthread${rt_flag}")
