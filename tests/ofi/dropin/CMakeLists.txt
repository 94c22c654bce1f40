# Debian's libfabric.a 1.17, with libfabosd-ofi.a in the place of its OS layer.
set_property(DIRECTORY PROPERTY LABELS host)

set(lacking "")
if(NOT FABOSD_OS STREQUAL "linux" OR CMAKE_CROSSCOMPILING OR NOT FABOSD_RUNS_WITH_PEERS)
  set(lacking "a native build of the linux layer, plain or with ASan by gcc")
else()
  find_package(Libfabric QUIET)
  set(libraries "")
  foreach(file libfabric.a libpsm_infinipath.so.1 libpsm2.so.2 librdmacm.so.1 libibverbs.so.1
               libefa.so.1)
    find_library(FABOSD_DROPIN_${file} ${file})
    mark_as_advanced(FABOSD_DROPIN_${file})
    list(APPEND libraries ${FABOSD_DROPIN_${file}})
  endforeach()
  if(Libfabric_FOUND)
    file(STRINGS ${Libfabric_INCLUDE_DIR}/rdma/fabric.h known REGEX "FI_MINOR_VERSION[ \t]+17$")
  endif()
  if(NOT known OR libraries MATCHES NOTFOUND)
    set(lacking "libfabric-dev 1.17 as Debian builds it for x86-64")
  endif()
endif()
if(lacking)
  fabosd_skip(ofi_dropin "needs ${lacking}")
  return()
endif()

list(POP_FRONT libraries stock)
set(gutted ${CMAKE_CURRENT_BINARY_DIR}/libfabric-without-osd.a)
add_custom_command(OUTPUT ${gutted} DEPENDS ${stock} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${stock} ${gutted}
  COMMAND ${CMAKE_AR} d ${gutted} libfabric_la-osd.o)
add_custom_target(libfabric_without_osd DEPENDS ${gutted})

set(sources checks.c fabric.c)
fabosd_suite(ofi_dropin SOURCES ${sources}
  LIBRARIES ${gutted} fabosd-ofi ${libraries} atomic ${CMAKE_DL_LIBS})
add_dependencies(test_ofi_dropin libfabric_without_osd)
target_include_directories(test_ofi_dropin SYSTEM PRIVATE ${Libfabric_INCLUDE_DIR})

# The same program on unchanged libfabric, to compare by hand.
add_executable(test_ofi_stock EXCLUDE_FROM_ALL ${sources})
fabosd_target(test_ofi_stock)
target_link_libraries(test_ofi_stock PRIVATE test_main Libfabric::Libfabric)
