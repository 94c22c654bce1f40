# Installs the headers, the archives, a CMake package and pkg-config files. The tree can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fabosd)

# After `sudo cmake --install`, root owns this file. The next install, or CPack, could not write it.
if(PROJECT_IS_TOP_LEVEL)
  install(CODE "file(REMOVE [[${PROJECT_BINARY_DIR}/install_manifest.txt]])")
endif()

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS fabosd fabosd-ofi EXPORT fabosd-targets)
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
fabosd_pkg_config(fabosd-ofi "The OS-layer names of libfabric, on top of fabosd" fabosd "")

# A separate export, so that users of the core alone do not need hwloc.
if(TARGET fabosd-topo)
  install(TARGETS fabosd-topo EXPORT fabosd-topo-targets)
  install(EXPORT fabosd-topo-targets NAMESPACE fabosd:: DESTINATION ${package_dir})
  install(FILES cmake/FabosdImport.cmake cmake/FindHwloc.cmake DESTINATION ${package_dir})
  set(topo_flags -lhwloc)
  cmake_path(GET Hwloc_LIBRARY PARENT_PATH directory)
  if(NOT directory IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    string(PREPEND topo_flags "-L${directory} ")
  endif()
  fabosd_pkg_config(fabosd-topo "NUMA locality, CPU selectors and rank plans" fabosd
                    "${topo_flags}")
endif()
