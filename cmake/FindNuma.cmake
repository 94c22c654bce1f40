# Defines Numa::Numa.
find_path(Numa_INCLUDE_DIR numaif.h)
find_library(Numa_LIBRARY numa)
include(FabosdImport)
fabosd_import(Numa)
