if(FABOSD_OS STREQUAL "linux")
  fabosd_suite(bind SOURCES common.c process.c thread.c churn.c cpuset_cgroup.c fake_kernel.c machine.c
    LIBRARIES test_fake_cpus test_machine FAULTS)
else()
  fabosd_suite(bind SOURCES common.c process.c thread.c)
endif()
