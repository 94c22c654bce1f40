# How this project's own targets are compiled.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

set(FABOSD_FEATURE_MACROS _GNU_SOURCE _FILE_OFFSET_BITS=64)

# For all code, tests included.
function(fabosd_target target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
  target_compile_definitions(${target} PRIVATE ${FABOSD_FEATURE_MACROS})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wundef -Wvla
    $<$<BOOL:${FABOSD_WERROR}>:-Werror>)
endfunction()

# For all code that ships.
function(fabosd_strict_target target)
  fabosd_target(${target})
  target_compile_options(${target} PRIVATE
    -Wpedantic -Wconversion -Wsign-conversion -Wcast-qual -Wwrite-strings -Wmissing-prototypes
    -Wdouble-promotion)
endfunction()

# An archive that lives inside someone else's shared object. It is fabosd::<name> to its users.
function(fabosd_archive target name)
  add_library(${target} STATIC ${ARGN})
  add_library(fabosd::${name} ALIAS ${target})
  fabosd_strict_target(${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  # Calling libc without the PLT saves a hundredth of the time that a pollset takes for an event.
  target_compile_options(${target} PRIVATE
    -ffunction-sections -fdata-sections $<$<PLATFORM_ID:Linux>:-fno-plt>)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()
