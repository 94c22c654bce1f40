set_property(DIRECTORY PROPERTY LABELS host)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND NOT CMAKE_CROSSCOMPILING AND NOT FABOSD_SANITIZE MATCHES thread)
  fabosd_suite(pollset_steps LIBRARIES test_pollset_fixture SOURCES steps.c)
else()
  fabosd_skip(pollset_steps "needs a native x86-64 build without TSan")
endif()
