if(FABOSD_OS STREQUAL "linux")
  fabosd_suite(bind SOURCES common.c process.c thread.c churn.c cpuset_cgroup.c fake_kernel.c machine.c
    witnessed.c witness_proc.c LIBRARIES test_fake_cpus test_machine FAULTS)
elseif(FABOSD_OS STREQUAL "freebsd")
  fabosd_suite(bind SOURCES common.c process.c thread.c witnessed.c witness_freebsd.c)
else()
  fabosd_suite(bind SOURCES common.c process.c thread.c)
endif()
