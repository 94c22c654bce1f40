fabosd_suite(eventcount SOURCES contract.c)

# It stands in for the seam, through the linker.
if(TARGET test_faults)
  fabosd_suite(eventcount_steps SOURCES steps.c)
  target_link_options(test_eventcount_steps PRIVATE
    LINKER:--wrap=fabosd__futex_wait,--wrap=fabosd__futex_wake)
else()
  fabosd_skip(eventcount_steps "the linker cannot inject faults")
endif()
