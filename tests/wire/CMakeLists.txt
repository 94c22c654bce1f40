fabosd_suite(wire SOURCES format.c node.c octets.c protocol.c threads.c udp.c udp_end.c)
target_include_directories(test_wire PRIVATE ${PROJECT_SOURCE_DIR}/src)
fabosd_suite(wire_faults SOURCES faults.c node.c udp_end.c FAULTS)

# It counts allocations through the linker.
if(TARGET test_faults)
  fabosd_suite(wire_simulation SOURCES simulation.c simulation_net.c)
  target_link_options(test_wire_simulation PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
  if(FABOSD_SANITIZE MATCHES thread) # which has nothing to find in one thread, and is slow at it
    set_property(TEST wire_simulation.random_schedules_keep_the_invariants
      APPEND PROPERTY ENVIRONMENT FABOSD_TEST_SLOWDOWN=20)
  endif()
  fabosd_suite(wire_fork SOURCES fork.c node.c)
  target_link_options(test_wire_fork PRIVATE LINKER:--wrap=free)
else()
  fabosd_skip(wire_simulation "the linker cannot count allocations")
endif()

set(has_wireup "grep -q -E 'fabosd_+(wire|udp|ip_|octets|siphash|entropy)'")
fabosd_test(wire.a_program_without_it_links_none_of_it sh -c
  "${has_wireup} \"$0\" && grep -q fabosd_pollset_wait \"$1\" && ! ${has_wireup} \"$1\""
  $<TARGET_FILE:wires> $<TARGET_FILE:exchange>)

# Each function test_<name> of a script is the test wire.<script>.<name>.
foreach(script example namespaces)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script}.sh)
  file(STRINGS ${script}.sh lines REGEX "^test_")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^test_([a-z0-9_]+).*" "\\1" name "${line}")
    fabosd_test(wire.${script}.${name} sh ${CMAKE_CURRENT_SOURCE_DIR}/harness.sh
                ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${name} $<TARGET_FILE:wires>)
    if(script STREQUAL "namespaces" OR name MATCHES "^by_default_")
      set_property(TEST wire.${script}.${name} APPEND PROPERTY LABELS host)
    endif()
  endforeach()
endforeach()
