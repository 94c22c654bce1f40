# `cpack -G DEB` makes a Debian package of a build. The target package_source makes an archive of
# the last commit.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_PACKAGE_CONTACT "The fabosd maintainers <maintainers@fabosd.example>"
    CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "OS layer for network fabric providers")
set(CPACK_PACKAGE_DESCRIPTION "\
Static C libraries for CPU binding, NUMA placement, huge pages, shared memory
and polling, with their headers and manual. The fabosd command puts programs
and MPI ranks on the right CPUs.")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/FabosdStage.cmake)
set(CPACK_FABOSD_SOURCE_DIR ${PROJECT_SOURCE_DIR})
set(CPACK_FABOSD_MAN_DIR ${CMAKE_INSTALL_MANDIR})
set(CPACK_FABOSD_DOC_DIR ${CMAKE_INSTALL_DOCDIR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)

if(TARGET fabosd-hooks)
  file(WRITE ${PROJECT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/triggers)
endif()

# What it takes to link the archives. dpkg-shlibdeps adds what the command needs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6-dev | libc-dev")
if(TARGET fabosd-topo)
  # The archive calls what the hwloc of its build has. CPU kinds, of 2.4, are the newest part.
  find_package(Hwloc QUIET)
  set(oldest 2.4)
  if(Hwloc_VERSION VERSION_LESS oldest)
    set(oldest ${Hwloc_VERSION})
  endif()
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libhwloc-dev (>= ${oldest})")
endif()

# CPack would take every file that lies around. FabosdStage.cmake asks git instead.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/empty)
set(CPACK_SOURCE_INSTALLED_DIRECTORIES ${PROJECT_BINARY_DIR}/empty /)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME fabosd-${PROJECT_VERSION})

include(CPack)
