if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  fabosd_skip(sweep "the sweep wraps the calls of Linux and of the FreeBSD model")
  return()
endif()

add_library(test_sweeper OBJECT host.c ledger.c sweep.c)
fabosd_wrap(test_sweeper ${PROJECT_SOURCE_DIR}/tests/support/wraps.c wraps.c)
fabosd_target(test_sweeper)
target_link_libraries(test_sweeper PUBLIC test_main)
# A sanitizer's frames are larger, and a model of an OS does the kernel's work on the caller's stack.
set(measures_stack 1)
if(FABOSD_SANITIZE OR TARGET freebsd_model OR FABOSD_MACOS_MODEL)
  set(measures_stack 0)
endif()
target_compile_definitions(test_sweeper PRIVATE MEASURES_STACK=${measures_stack})
# Binding one of a test's calls late would take stack too.
target_link_options(test_sweeper PUBLIC LINKER:-z,now)

set(sources base.c eventcount.c ofi.c peers.c pollset.c shm.c threads.c wire.c)
set(libraries test_sweeper test_segments fabosd-ofi)
if(TARGET fabosd-topo)
  list(APPEND sources topo.c)
  list(APPEND libraries test_machines)
endif()
fabosd_suite(sweep SOURCES ${sources} LIBRARIES ${libraries})
if(TARGET fabosd-topo)
  fabosd_wrap(test_sweep wraps_topo.c)
  set_tests_properties(sweep.this_machine PROPERTIES LABELS host)
endif()

set(backends manual)
set(libraries test_sweeper)
if(memmon-uffd IN_LIST FABOSD_LAYER_HAS)
  list(APPEND backends uffd)
endif()
if(TARGET fabosd-hooks AND NOT FABOSD_SANITIZE MATCHES "address|thread")
  list(APPEND backends hooks)
  list(APPEND libraries fabosd::hooks)
endif()
fabosd_suite(sweep_memmon SOURCES memmon.c LIBRARIES ${libraries} VARIANTS ${backends})

fabosd_suite(shm_kills SOURCES kills.c LIBRARIES test_segments FAULTS)
target_sources(test_shm_kills PRIVATE ${PROJECT_SOURCE_DIR}/tests/shm/steps.c)
target_link_options(test_shm_kills PRIVATE LINKER:--wrap=fabosd_clock_ns)

# Emulators need address space of their own.
if(TARGET fabosd-command AND FABOSD_RUNS_WITH_PEERS AND NOT CMAKE_CROSSCOMPILING)
  fabosd_suite(limits SOURCES limits.c LIBRARIES fabosd-topo)
  target_compile_definitions(test_limits PRIVATE COMMAND="$<TARGET_FILE:fabosd-command>")
  set_tests_properties(limits.input_past_each_limit_is_refused PROPERTIES LABELS host)
endif()

# A port's own calls are not the business of wrappers that were written for Linux and the model.
if(FABOSD_LAYER_FILES_TEXT MATCHES ",${FABOSD_OS}/" AND NOT FABOSD_OS MATCHES "^(linux|freebsd)$")
  return()
endif()

# The lists of complete.sh are those of glibc. Guests run a build of the linux layer.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h FABOSD_HAVE_GLIBC)
if(FABOSD_HAVE_GLIBC AND TARGET fabosd-topo AND NOT FABOSD_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  foreach(check every_import_is_wrapped every_operation_is_swept)
    fabosd_test(sweep.${check} sh ${CMAKE_CURRENT_SOURCE_DIR}/complete.sh ${check}
      $<TARGET_FILE:test_sweep> $<TARGET_FILE:test_sweep_memmon>
      $<TARGET_FILE:fabosd-ofi> $<TARGET_FILE:fabosd-topo> $<TARGET_FILE:fabosd>)
    if(FABOSD_OS STREQUAL "linux")
      set_tests_properties(sweep.${check} PROPERTIES LABELS host)
    endif()
  endforeach()
endif()
