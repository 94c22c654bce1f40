# fabosd_suite(<suite> SOURCES <file>... [LIBRARIES <target>...] [VARIANTS <word>...] [FAULTS])
#
# Builds test_<suite>, and makes each TEST(name) of its sources the CTest test <suite>.<name>, or
# <suite>.<variant>.<name> for every variant. FAULTS links support/faults.c between the library and
# libc; such a suite is left out where the linker has no --wrap, and CTest shows it as skipped.
function(fabosd_suite suite)
  cmake_parse_arguments(PARSE_ARGV 1 arg FAULTS "" "SOURCES;LIBRARIES;VARIANTS")
  if(arg_FAULTS AND NOT TARGET test_faults)
    fabosd_skip(${suite} "the linker cannot inject faults")
    return()
  endif()

  set(program test_${suite})
  add_executable(${program} ${arg_SOURCES})
  fabosd_target(${program})
  target_link_libraries(${program} PRIVATE
    test_main ${arg_LIBRARIES} $<$<BOOL:${arg_FAULTS}>:test_faults>)

  foreach(source IN LISTS arg_SOURCES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^TEST\\(")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "^TEST\\(([a-z0-9_]+)\\).*" "\\1" name "${line}")
      if(NOT arg_VARIANTS)
        fabosd_test(${suite}.${name} ${program} ${name})
      endif()
      foreach(variant IN LISTS arg_VARIANTS)
        fabosd_test(${suite}.${variant}.${name} ${program} ${name} ${variant})
      endforeach()
    endforeach()
  endforeach()
endfunction()

# What a script must put before a program of this build: a command prefix, or nothing.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " FABOSD_TEST_EMULATOR)

# fabosd_test(<name> <command>...)
#
# Exit status 77 is a skip. The environment has FABOSD_TEST_EMULATOR, so add to it with
# set_property(TEST ... APPEND). The test also runs in guests that have only busybox, unless it has
# the label "host".
function(fabosd_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120
    ENVIRONMENT "FABOSD_TEST_EMULATOR=${FABOSD_TEST_EMULATOR}")
endfunction()

# fabosd_skip(<name> <reason>): stands for tests that this build cannot have.
function(fabosd_skip name reason)
  fabosd_test(${name} sh -c "echo 'SKIP: ${reason}' && exit 77")
endfunction()
