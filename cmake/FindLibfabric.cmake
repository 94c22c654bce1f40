# Defines Libfabric::Libfabric, the shared library.
find_path(Libfabric_INCLUDE_DIR rdma/fabric.h)
find_library(Libfabric_LIBRARY fabric)
include(FabosdImport)
fabosd_import(Libfabric)
