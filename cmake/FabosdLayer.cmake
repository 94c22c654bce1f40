# What an OS layer can do. Its file src/<layer>/layer.cmake states that with fabosd_provide(), and
# the source lists, `fabosd info` and the tests follow from what this file then works out:
#
#   FABOSD_LAYER_HAS, FABOSD_LAYER_LACKS    lists of features
#   FABOSD_LAYER_SOURCES_<part>             the layer's files for the part core, topo or hooks
#   FABOSD_LAYER_{HAS,LACKS,FILES}_TEXT     ",a,b,", in which C and the shell can search for ",a,"

# fabosd_feature(<name> [PART topo|hooks] [NEEDS|EXCLUDES <feature>...] [OTHERWISE <file>...])
# The OTHERWISE files are built unless the layer provides some feature that names them.
macro(fabosd_feature name)
  cmake_parse_arguments(${name} "" PART "NEEDS;EXCLUDES;OTHERWISE" ${ARGN})
  if(NOT ${name}_PART)
    set(${name}_PART core)
  endif()
  list(APPEND FABOSD_LAYER_LACKS ${name})
endmacro()

# fabosd_provide(<feature> <file>...)
# Paths start at src/. Features may share files.
macro(fabosd_provide name)
  if(NOT "${name}" IN_LIST FABOSD_LAYER_LACKS)
    list(JOIN FABOSD_LAYER_LACKS ", " left)
    message(FATAL_ERROR "fabosd: the ${FABOSD_OS} layer provides '${name}', which is no feature or "
                        "is provided twice. These are left: ${left}")
  endif()
  if(NOT "${ARGN};" MATCHES "^([^;]+[.]c;)+$")
    message(FATAL_ERROR "fabosd: fabosd_provide(${name}) takes one feature, and then its .c files")
  endif()
  list(REMOVE_ITEM FABOSD_LAYER_LACKS ${name})
  list(APPEND FABOSD_LAYER_HAS ${name})
  list(APPEND sources_${${name}_PART} ${ARGN})
  list(APPEND replaced ${${name}_OTHERWISE})
endmacro()

function(fabosd_load_layer)
  set(FABOSD_LAYER_HAS "")
  set(FABOSD_LAYER_LACKS "")
  set(replaced "")
  foreach(part core topo hooks)
    set(sources_${part} "")
  endforeach()
  include(${PROJECT_SOURCE_DIR}/src/features.cmake)
  include(${PROJECT_SOURCE_DIR}/src/${FABOSD_OS}/layer.cmake)

  foreach(name IN LISTS FABOSD_LAYER_HAS)
    foreach(needed IN LISTS ${name}_NEEDS)
      if(NOT needed IN_LIST FABOSD_LAYER_HAS)
        message(FATAL_ERROR "fabosd: the ${FABOSD_OS} layer provides ${name}, which needs ${needed}")
      endif()
    endforeach()
    foreach(rival IN LISTS ${name}_EXCLUDES)
      if(rival IN_LIST FABOSD_LAYER_HAS)
        message(FATAL_ERROR "fabosd: the ${FABOSD_OS} layer can provide ${name} or ${rival}, not both")
      endif()
    endforeach()
  endforeach()
  foreach(name IN LISTS FABOSD_LAYER_LACKS)
    list(REMOVE_ITEM ${name}_OTHERWISE "" ${replaced})
    list(APPEND sources_${${name}_PART} ${${name}_OTHERWISE})
  endforeach()

  foreach(part core topo hooks)
    list(REMOVE_DUPLICATES sources_${part})
    list(TRANSFORM sources_${part} PREPEND ${PROJECT_SOURCE_DIR}/src/)
    set(FABOSD_LAYER_SOURCES_${part} "${sources_${part}}" PARENT_SCOPE)
  endforeach()
  foreach(list FABOSD_LAYER_HAS FABOSD_LAYER_LACKS)
    list(JOIN ${list} , words)
    set(${list} "${${list}}" PARENT_SCOPE)
    set(${list}_TEXT ",${words}," PARENT_SCOPE)
  endforeach()
  string(JOIN , words ${sources_core} ${sources_topo})
  string(REPLACE ${PROJECT_SOURCE_DIR}/src/ "" words "${words}")
  set(FABOSD_LAYER_FILES_TEXT ",${words}," PARENT_SCOPE)
endfunction()

# fabosd_has_symbol(<variable> <symbol> <header>...): a feature check, made as the library is built.
include(CheckSymbolExists)
function(fabosd_has_symbol variable symbol)
  list(TRANSFORM FABOSD_FEATURE_MACROS PREPEND -D OUTPUT_VARIABLE CMAKE_REQUIRED_DEFINITIONS)
  set(CMAKE_REQUIRED_LIBRARIES Threads::Threads)
  set(CMAKE_REQUIRED_QUIET ON)
  check_symbol_exists(${symbol} "${ARGN}" ${variable})
endfunction()

fabosd_load_layer()
