set(backends poll)
if(FABOSD_OS STREQUAL "linux")
  list(APPEND backends epoll)
elseif(FABOSD_OS STREQUAL "freebsd")
  list(APPEND backends kqueue)
endif()

fabosd_suite(pollset VARIANTS ${backends}
  SOURCES fixture.c events.c fairness.c registration.c waking.c)
