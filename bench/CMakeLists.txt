if(TARGET fabosd-topo)
  add_executable(bench_plan plan.c)
  fabosd_strict_target(bench_plan)
  target_link_libraries(bench_plan PRIVATE fabosd::topo)
endif()

foreach(part memmon pollset wire)
  add_subdirectory(${part})
endforeach()
