# What a user can choose. As a subproject, only the libraries are built.

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build tests and examples" ON)
  set(FABOSD_BUILD_TESTS ${BUILD_TESTING})
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
else()
  set(FABOSD_BUILD_TESTS OFF)
endif()

option(FABOSD_BUILD_COMMAND "Build the fabosd command" ${PROJECT_IS_TOP_LEVEL})
option(FABOSD_SPLIT_COMMAND "Accepted for the builds that set it; has no effect" OFF)
mark_as_advanced(FABOSD_SPLIT_COMMAND)
option(FABOSD_BUILD_BENCHMARKS "Build the benchmarks, which need their peers (see scripts/bench)" OFF)
option(FABOSD_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(FABOSD_WERROR "Treat warnings as errors" OFF)
set(FABOSD_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

# A layer is a folder of src with a layer.cmake. A system gets the one of its own name.
file(GLOB layers RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*/layer.cmake)
list(TRANSFORM layers REPLACE "/.*" "")
list(JOIN layers ", " layer_names)
string(TOLOWER ${CMAKE_SYSTEM_NAME} native_os)
if(NOT native_os IN_LIST layers)
  set(native_os generic)
endif()
set(FABOSD_OS ${native_os} CACHE STRING "The OS layer: ${layer_names}")
set_property(CACHE FABOSD_OS PROPERTY STRINGS ${layers})
if(NOT FABOSD_OS IN_LIST layers)
  message(FATAL_ERROR "FABOSD_OS is '${FABOSD_OS}', but must be one of ${layer_names}")
endif()

if(FABOSD_SANITIZE)
  add_compile_options(-fsanitize=${FABOSD_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FABOSD_SANITIZE})
endif()

# Whether this build can be tested as a plugin, and beside libraries that have no sanitizer. clang
# leaves a sanitizer's symbols undefined in a shared object, and TSan must see every lock.
set(FABOSD_RUNS_WITH_PEERS ON)
if(FABOSD_SANITIZE MATCHES thread OR (FABOSD_SANITIZE AND NOT CMAKE_C_COMPILER_ID STREQUAL "GNU"))
  set(FABOSD_RUNS_WITH_PEERS OFF)
endif()
