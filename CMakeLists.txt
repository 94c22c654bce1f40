cmake_minimum_required(VERSION 3.21)

# The header is the one source of the version.
file(STRINGS include/fabosd/base.h version_lines REGEX "^#define FABOSD_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)

project(fabosd VERSION ${version} LANGUAGES C
  DESCRIPTION "The OS layer for network fabric providers")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(FabosdOptions)
include(FabosdTargets)

add_subdirectory(src)
if(FABOSD_OS STREQUAL "freebsd" AND NOT CMAKE_SYSTEM_NAME STREQUAL "FreeBSD")
  include(tests/freebsd-model/Model.cmake)
endif()
add_subdirectory(src/ofi)
add_subdirectory(src/topo)

if(FABOSD_BUILD_COMMAND)
  find_package(Jansson)
  if(NOT TARGET fabosd-topo)
    message(STATUS "fabosd: leaving out the command, which needs hwloc (and libnuma on Linux)")
  elseif(Jansson_FOUND)
    add_subdirectory(tools/fabosd)
  else()
    message(STATUS "fabosd: leaving out the command, which needs Jansson")
  endif()
endif()

if(FABOSD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
  find_package(CUnit)
  if(CUnit_FOUND)
    add_subdirectory(tests)
  else()
    message(STATUS "fabosd: leaving out the tests, which need CUnit")
  endif()
endif()

if(FABOSD_INSTALL)
  include(FabosdInstall)
endif()
