if(NOT TARGET fabosd-topo)
  fabosd_skip(numa "libfabosd-topo is left out")
  return()
endif()

fabosd_suite(numa SOURCES policy.c LIBRARIES fabosd-topo)

find_package(Numa QUIET) # a witness that is independent of the library
if(FABOSD_OS STREQUAL "linux" AND NOT Numa_FOUND)
  fabosd_skip(numa_linux "needs libnuma")
elseif(FABOSD_OS STREQUAL "linux")
  fabosd_suite(numa_linux SOURCES balancing.c linux.c locate_linux.c nodes.c
    LIBRARIES test_machine fabosd-topo Numa::Numa)

  fabosd_suite(numa_mock SOURCES mock.c LIBRARIES fabosd-topo Numa::Numa)
  foreach(call fabosd__get_mempolicy fabosd__set_mempolicy fabosd__mbind fabosd__move_pages
               fabosd_file_load fabosd_file_read_cpuset)
    target_link_options(test_numa_mock PRIVATE LINKER:--wrap=${call})
  endforeach()
elseif(FABOSD_OS STREQUAL "freebsd")
  fabosd_suite(numa_freebsd SOURCES freebsd.c LIBRARIES fabosd-topo)
  if(NOT TARGET freebsd_model)
    fabosd_suite(numa_nodes SOURCES locate_freebsd.c nodes.c LIBRARIES fabosd-topo)
  endif()
elseif(NOT numa-policies IN_LIST FABOSD_LAYER_HAS)
  fabosd_suite(numa_none SOURCES none.c LIBRARIES fabosd-topo)
endif()
