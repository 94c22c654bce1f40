set_property(DIRECTORY PROPERTY LABELS host)

add_library(memmon_copy MODULE ../../memmon-paths/plugin.c)
fabosd_target(memmon_copy)
target_link_libraries(memmon_copy PRIVATE fabosd)

fabosd_suite(memmon_host SOURCES copies.c crowd.c million.c scale.c
             LIBRARIES memmon_support memmon_kernel memmon_protocol ${CMAKE_DL_LIBS})
target_compile_definitions(test_memmon_host PRIVATE PLUGIN="$<TARGET_FILE:memmon_copy>"
  HEAP_FLAGS=$<IF:$<BOOL:${with_glibcs_allocator}>,0,FABOSD_MEMMON_EXACT>)
add_dependencies(test_memmon_host memmon_copy)

if(TARGET test_memmon_hooked)
  fabosd_suite(memmon_host_hooked SOURCES million.c
               LIBRARIES fabosd::hooks memmon_support memmon_protocol VARIANTS hooks)
endif()
