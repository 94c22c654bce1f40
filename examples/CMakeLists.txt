# Part of fabosd's build, or a project of its own against an installed fabosd.
if(NOT TARGET fabosd::fabosd)
  cmake_minimum_required(VERSION 3.21)
  project(fabosd-examples C)
  find_package(fabosd REQUIRED)
endif()

add_executable(exchange exchange.c)
target_link_libraries(exchange PRIVATE fabosd::fabosd)

if(COMMAND fabosd_strict_target)
  fabosd_strict_target(exchange)
endif()

add_subdirectory(regcache)
add_subdirectory(wires)

# Only in fabosd's own build, and only where the machine's libfabric can load the result.
if(FABOSD_OS STREQUAL "linux" AND NOT CMAKE_CROSSCOMPILING AND FABOSD_RUNS_WITH_PEERS
   AND COMMAND fabosd_strict_target)
  find_package(Libfabric)
  if(Libfabric_FOUND)
    add_subdirectory(provider)
  endif()
endif()
