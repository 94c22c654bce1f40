# Defines Hwloc::Hwloc, for any hwloc 2.x. The interfaces of 1.x and 3.x are different.
# Hwloc_VERSION is that of the interface, which not every release raises.
find_path(Hwloc_INCLUDE_DIR hwloc.h)
find_library(Hwloc_LIBRARY hwloc)

set(Hwloc_REFUSAL "")
if(EXISTS "${Hwloc_INCLUDE_DIR}/hwloc.h")
  file(STRINGS "${Hwloc_INCLUDE_DIR}/hwloc.h" Hwloc_VERSION REGEX "^#define HWLOC_API_VERSION ")
  string(REGEX REPLACE ".* 0x000(.)0?(.+)..$" "\\1;\\2" Hwloc_VERSION "${Hwloc_VERSION}")
  list(GET Hwloc_VERSION 0 _hwloc_major)
  list(GET Hwloc_VERSION -1 _hwloc_minor)
  math(EXPR _hwloc_minor 0x${_hwloc_minor})
  set(Hwloc_VERSION ${_hwloc_major}.${_hwloc_minor})
  if(NOT _hwloc_major EQUAL 2)
    set(Hwloc_REFUSAL "${Hwloc_INCLUDE_DIR} has hwloc ${Hwloc_VERSION}, whose interface differs")
    set(Hwloc_FOUND FALSE)
    return()
  endif()
endif()

include(FabosdImport)
fabosd_import(Hwloc)
