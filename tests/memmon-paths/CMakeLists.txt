if(NOT TARGET fabosd-hooks)
  fabosd_skip(releases "the layer lacks memmon-hooks")
  return()
endif()

add_library(paths_plugin MODULE plugin.c)
fabosd_target(paths_plugin)
target_link_libraries(paths_plugin PRIVATE fabosd)

function(give_plugin program)
  target_compile_definitions(${program} PRIVATE PLUGIN="$<TARGET_FILE:paths_plugin>")
  target_link_libraries(${program} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(${program} paths_plugin)
endfunction()

# A sanitizer's allocator hides the hooks. But gcc's ASan is a library, which they can go before.
if(FABOSD_SANITIZE MATCHES "address" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(before_asan LD_PRELOAD=$<TARGET_FILE:fabosd-hooks>
    ASAN_OPTIONS=verify_asan_link_order=0:allocator_may_return_null=1)
endif()
if(before_asan OR NOT FABOSD_SANITIZE MATCHES "address|thread")
  fabosd_suite(hooks SOURCES hooks.c LIBRARIES fabosd::hooks)
  target_include_directories(test_hooks PRIVATE ${PROJECT_SOURCE_DIR}/src)
  give_plugin(test_hooks)
  fabosd_suite(hooks_racing SOURCES racing.c LIBRARIES fabosd::hooks FAULTS)
  get_property(tests DIRECTORY PROPERTY TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ${before_asan})
endif()

fabosd_suite(hooks_hidden SOURCES hidden.c LIBRARIES fabosd::hooks ${CMAKE_DL_LIBS})
if(FABOSD_SANITIZE MATCHES "address|thread")
  target_compile_definitions(test_hooks_hidden PRIVATE SANITIZED)
  fabosd_skip(releases "a sanitizer replaces the allocator, and hides the hooks")
  return()
endif()

fabosd_suite(releases SOURCES table.c ways.c
  LIBRARIES fabosd::hooks $<TARGET_NAME_IF_EXISTS:test_machine>)
target_compile_definitions(test_releases PRIVATE
  MANUAL_PAGE="${PROJECT_SOURCE_DIR}/docs/memory-releases.md")
give_plugin(test_releases)

fabosd_suite(hooks_absent SOURCES absent.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(test_hooks_absent PRIVATE HOOKS="$<TARGET_FILE:fabosd-hooks>")
add_dependencies(test_hooks_absent fabosd-hooks)

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h FABOSD_HAVE_GLIBC)
if(FABOSD_HAVE_GLIBC) # musl does not run .preinit_array
  fabosd_suite(hooks_early SOURCES early.c LIBRARIES fabosd::hooks ${CMAKE_DL_LIBS})
endif()

if(FABOSD_HAVE_PUSH_STATE AND CMAKE_READELF)
  add_executable(names_no_hook names_no_hook.c)
  target_link_options(names_no_hook PRIVATE LINKER:--as-needed)
  target_link_libraries(names_no_hook PRIVATE fabosd::hooks)
  fabosd_test(hooks.linking_survives_as_needed sh -c "\"$0\" -d \"$1\" | grep libfabosd-hooks"
    ${CMAKE_READELF} $<TARGET_FILE:names_no_hook>)
  set_property(TEST hooks.linking_survives_as_needed PROPERTY LABELS host)
endif()

add_executable(startup_race startup.c)
fabosd_target(startup_race)
target_link_libraries(startup_race PRIVATE fabosd)
add_dependencies(startup_race fabosd-hooks)
give_plugin(startup_race)
# Each munmap waits for the other CPUs, and those of the FreeBSD guest take turns on one of the
# host's. A round does not end in time there, even before any hook or monitor is loaded.
if(CMAKE_SYSTEM_NAME STREQUAL "FreeBSD" AND CMAKE_CROSSCOMPILING)
  fabosd_skip(startup_race "under emulation a round does not end in time")
else()
  fabosd_test(startup_race.uffd startup_race uffd)
  fabosd_test(startup_race.hooks startup_race hooks)
  set_property(TEST startup_race.hooks APPEND PROPERTY ENVIRONMENT
    LD_PRELOAD=$<TARGET_FILE:fabosd-hooks>)
endif()
