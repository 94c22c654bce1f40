# Three copies of the library in one process: in the program, and in two shared objects.
set_property(DIRECTORY PROPERTY LABELS host)

if(NOT FABOSD_OS STREQUAL "linux" OR CMAKE_CROSSCOMPILING OR NOT FABOSD_RUNS_WITH_PEERS)
  fabosd_skip(embedding "needs a native build of the linux layer, plain or with ASan by gcc")
  return()
endif()

# The control: one file of the library as it would be with default visibility.
add_library(visible_os_name OBJECT ${PROJECT_SOURCE_DIR}/src/core/base/os_name.c)
fabosd_target(visible_os_name)
set_target_properties(visible_os_name PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(visible_os_name PRIVATE FABOSD_OS_NAME="${FABOSD_OS}")
target_include_directories(visible_os_name PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(visible_os_name PRIVATE fabosd)

fabosd_suite(embedding SOURCES program.c plugin.c LIBRARIES ${CMAKE_DL_LIBS})
# The copies define the same names on purpose, so ASan is to object only if their sizes differ.
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_odr_violation=1)
fabosd_suite(embedding_control SOURCES control.c LIBRARIES visible_os_name ${CMAKE_DL_LIBS})

# plugin(<program> <name> <library>...): a shared object, whose path is the program's macro <NAME>.
function(plugin program name)
  add_library(${name} MODULE plugin.c)
  fabosd_target(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  string(TOUPPER ${name} macro)
  target_compile_definitions(${program} PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(${program} ${name})
endfunction()
plugin(test_embedding first_plugin fabosd)
plugin(test_embedding second_plugin fabosd)
plugin(test_embedding_control visible_plugin visible_os_name fabosd)

foreach(archive fabosd fabosd-ofi fabosd-topo)
  if(TARGET ${archive} AND CMAKE_READELF)
    fabosd_test(embedding.${archive}_defines_only_hidden_symbols sh -c
      "\"$0\" -sW \"$1\" | grep -q 'GLOBAL  *HIDDEN' &&
       ! \"$0\" -sW \"$1\" | grep -E '(GLOBAL|WEAK) +(DEFAULT|PROTECTED)' | grep -v ' UND '"
      ${CMAKE_READELF} $<TARGET_FILE:${archive}>)
  endif()
endforeach()
