# Defines CUnit::CUnit.
find_path(CUnit_INCLUDE_DIR CUnit/CUnit.h)
find_library(CUnit_LIBRARY cunit)
include(FabosdImport)
fabosd_import(CUnit)
