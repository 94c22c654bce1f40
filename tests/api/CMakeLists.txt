# What has been released stays as it is, and the manual covers it.
set(here ${CMAKE_CURRENT_SOURCE_DIR})

function(api_test name script)
  fabosd_test(${name} sh ${here}/${script} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY LABELS host)
endfunction()

if(NOT TARGET fabosd-command OR NOT FABOSD_OS STREQUAL "linux" OR CMAKE_CROSSCOMPILING
   OR NOT FABOSD_RUNS_WITH_PEERS)
  fabosd_skip(api "needs a whole, native build of the linux layer, plain or with ASan by gcc")
  set_property(TEST api APPEND PROPERTY LABELS host)
  return()
endif()

set(command $<TARGET_FILE:fabosd-command>)
set(link $<TARGET_FILE:fabosd-topo> $<TARGET_FILE:fabosd-ofi> $<TARGET_FILE:fabosd>
         ${Hwloc_LIBRARY} -pthread)
if(FABOSD_SANITIZE)
  list(APPEND link -fsanitize=${FABOSD_SANITIZE})
endif()

api_test(api.c99 programs.sh c99 ${CMAKE_C_COMPILER} ${link})
api_test(api.cxx11 programs.sh c++11 c++ ${link})
api_test(api.frozen.declarations freeze.sh declarations)
api_test(api.frozen.command freeze.sh command ${command} $<TARGET_FILE:subject>)
api_test(manual.readme programs.sh readme ${CMAKE_C_COMPILER} ${link})
if(FABOSD_INSTALL AND SCDOC)
  api_test(manual.pages manual.sh ${PROJECT_BINARY_DIR} ${command})
endif()
