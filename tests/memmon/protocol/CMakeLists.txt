# A plain cache on the monitor's public calls, as docs/memory-monitor.md describes one.
add_library(memmon_protocol OBJECT regcache.c stress.c)
fabosd_target(memmon_protocol)
target_link_libraries(memmon_protocol PUBLIC fabosd)
target_include_directories(memmon_protocol PUBLIC .)

add_executable(memmon_stress main.c)
fabosd_target(memmon_stress)
target_link_libraries(memmon_stress PRIVATE memmon_protocol)
