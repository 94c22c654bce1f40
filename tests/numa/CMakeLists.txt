if(NOT TARGET fabosd-topo)
  fabosd_skip(numa "libfabosd-topo is left out")
  return()
endif()

fabosd_suite(numa SOURCES policy.c LIBRARIES fabosd-topo)

if(FABOSD_OS STREQUAL "linux")
  find_package(Numa REQUIRED)
  fabosd_suite(numa_linux SOURCES balancing.c linux.c nodes.c
    LIBRARIES test_machine fabosd-topo Numa::Numa)

  fabosd_suite(numa_mock SOURCES mock.c LIBRARIES fabosd-topo Numa::Numa)
  foreach(call get_mempolicy set_mempolicy mbind move_pages fabosd_file_load fabosd_file_read_cpuset)
    target_link_options(test_numa_mock PRIVATE LINKER:--wrap=${call})
  endforeach()
elseif(FABOSD_OS STREQUAL "freebsd")
  fabosd_suite(numa_freebsd SOURCES freebsd.c LIBRARIES fabosd-topo)
elseif(NOT numa-policies IN_LIST FABOSD_LAYER_HAS)
  fabosd_suite(numa_none SOURCES none.c LIBRARIES fabosd-topo)
endif()
