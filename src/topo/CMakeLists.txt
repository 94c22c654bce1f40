find_package(Hwloc)
if(NOT Hwloc_FOUND)
  string(JOIN ": " reason "which needs hwloc 2.x" ${Hwloc_REFUSAL})
  message(STATUS "fabosd: leaving out libfabosd-topo.a, ${reason}")
  return()
endif()

fabosd_archive(fabosd-topo topo
  devices.c load.c open.c snapshot.c snapshot_devices.c source.c topo.c
  numa.c numa_query.c
  plan.c plan_devices.c plan_place.c plan_report.c
  select.c select_parse.c select_term.c
  ${FABOSD_LAYER_SOURCES_topo})
target_link_libraries(fabosd-topo PUBLIC fabosd PRIVATE Hwloc::Hwloc)
target_compile_definitions(fabosd-topo PRIVATE FABOSD_HWLOC_READS_SYSFS=$<PLATFORM_ID:Linux>)
