fabosd_suite(base SOURCES exec.c fd.c file.c log.c scratch.c sync.c time.c)
target_include_directories(test_base PRIVATE ${PROJECT_SOURCE_DIR}/src)
fabosd_suite(base_faults SOURCES faults.c scratch.c FAULTS)
fabosd_suite(set_uid SOURCES set_uid.c)
target_compile_definitions(test_set_uid PRIVATE THIS_PROGRAM="$<TARGET_FILE:test_set_uid>")

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  fabosd_suite(base_linux SOURCES linux.c LIBRARIES test_machine)
endif()
