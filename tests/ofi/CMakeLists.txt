set(scratch ${PROJECT_SOURCE_DIR}/tests/base/scratch.c)
fabosd_suite(ofi LIBRARIES fabosd-ofi
  SOURCES affinity.c cond.c file.c pages.c pollfds.c shm.c ${scratch})
fabosd_suite(ofi_faults LIBRARIES fabosd-ofi SOURCES faults.c ${scratch} FAULTS)
if(TARGET test_ofi_faults)
  target_link_options(test_ofi_faults PRIVATE LINKER:--wrap=clock_gettime)
endif()
# A user-mode emulator keeps a memory map of its own.
if(FABOSD_OS STREQUAL "linux" AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  fabosd_suite(ofi_linux LIBRARIES fabosd-ofi test_machine SOURCES linux.c)
endif()

add_subdirectory(dropin)
