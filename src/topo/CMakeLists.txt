set(packages Hwloc)
if(FABOSD_OS STREQUAL "linux")
  list(APPEND packages Numa)
endif()
foreach(package IN LISTS packages)
  find_package(${package})
  if(NOT ${package}_FOUND)
    message(STATUS
      "fabosd: leaving out libfabosd-topo.a, which needs hwloc 2.4 or later, and libnuma on Linux")
    return()
  endif()
  list(APPEND libraries ${package}::${package})
endforeach()

fabosd_archive(fabosd-topo topo
  devices.c load.c numa.c snapshot.c snapshot_devices.c source.c topo.c
  plan.c plan_devices.c plan_place.c plan_report.c
  select.c select_parse.c select_term.c)
target_link_libraries(fabosd-topo PUBLIC fabosd PRIVATE ${libraries})
target_compile_definitions(fabosd-topo PRIVATE FABOSD_HWLOC_READS_SYSFS=$<PLATFORM_ID:Linux>)
set_target_properties(fabosd-topo PROPERTIES FABOSD_PACKAGES "${packages}")

if(FABOSD_OS STREQUAL "linux")
  target_sources(fabosd-topo PRIVATE ../linux/numa.c ../linux/numa_locate.c ../linux/topo_facts.c)
elseif(FABOSD_OS STREQUAL "freebsd")
  target_sources(fabosd-topo PRIVATE
    ../freebsd/numa.c ../none/numa_locate.c ../none/topo_facts.c)
else()
  target_sources(fabosd-topo PRIVATE
    ../none/numa.c ../none/numa_locate.c ../none/topo_facts.c)
endif()
