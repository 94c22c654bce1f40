# Static CUnit and Jansson from ${SOURCES}, for any POSIX target. Their own build systems spend
# most of their time probing, and CUnit's does not know every target.
cmake_minimum_required(VERSION 3.21)
project(libraries C)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-O1 -w)
include_directories(${PROJECT_BINARY_DIR})

set(cunit ${SOURCES}/cunit/CUnit)
set(VERSION 2.1)
set(RELEASE 3)
configure_file(${cunit}/Headers/CUnit.h.in CUnit.h @ONLY)
file(GLOB cunit_sources ${cunit}/Sources/Basic/*.c ${cunit}/Sources/Framework/*.c)
file(GLOB cunit_headers ${cunit}/Headers/*.h)
add_library(cunit STATIC ${cunit_sources})
target_include_directories(cunit PRIVATE ${cunit}/Headers)
install(FILES ${cunit_headers} ${PROJECT_BINARY_DIR}/CUnit.h DESTINATION include/CUnit)

set(jansson ${SOURCES}/jansson/src)
set(json_inline inline)
foreach(feature atomic_builtins localeconv long_long sync_builtins)
  set(json_have_${feature} 1)
endforeach()
configure_file(${jansson}/jansson_config.h.in jansson_config.h @ONLY)
file(GLOB jansson_sources ${jansson}/*.c)
add_library(jansson STATIC ${jansson_sources})
target_include_directories(jansson PRIVATE ${jansson})
file(CONFIGURE OUTPUT jansson_private_config.h CONTENT "")
target_compile_definitions(jansson PRIVATE HAVE_STDINT_H HAVE_UNISTD_H)
install(FILES ${jansson}/jansson.h ${PROJECT_BINARY_DIR}/jansson_config.h DESTINATION include)

install(TARGETS cunit jansson DESTINATION lib)
