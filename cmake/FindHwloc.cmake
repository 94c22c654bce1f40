# Defines Hwloc::Hwloc. The header looked for dates from hwloc 2.4, the oldest that will do.
find_path(Hwloc_INCLUDE_DIR hwloc/cpukinds.h)
find_library(Hwloc_LIBRARY hwloc)
include(FabosdImport)
fabosd_import(Hwloc)
