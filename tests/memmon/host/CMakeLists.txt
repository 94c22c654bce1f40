set_property(DIRECTORY PROPERTY LABELS host)

add_library(memmon_copy MODULE plugin.c)
fabosd_target(memmon_copy)
target_link_libraries(memmon_copy PRIVATE fabosd)

fabosd_suite(memmon_host SOURCES copies.c crowd.c million.c
             LIBRARIES memmon_support memmon_kernel regcache-objects ${CMAKE_DL_LIBS})
target_compile_definitions(test_memmon_host PRIVATE PLUGIN="$<TARGET_FILE:memmon_copy>")
add_dependencies(test_memmon_host memmon_copy)
