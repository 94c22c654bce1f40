# These run on a FreeBSD kernel and on the model alike.
fabosd_suite(freebsd FAULTS SOURCES bind.c pages.c)
fabosd_suite(freebsd_kernel LIBRARIES test_segments SOURCES kernel.c)
fabosd_suite(freebsd_kqueue FAULTS VARIANTS kqueue LIBRARIES test_pollset_fixture SOURCES kqueue.c)
fabosd_suite(freebsd_shm FAULTS LIBRARIES test_segments SOURCES shm.c)
if(TARGET fabosd-topo)
  fabosd_suite(freebsd_topo LIBRARIES test_machines SOURCES topo.c)
endif()
if(TARGET freebsd_model)
  return()
endif()

if(TARGET fabosd-topo)
  fabosd_suite(freebsd_guest LIBRARIES test_machines SOURCES guest.c)
endif()

# The guest of scripts/matrix runs on these two programs.
add_executable(guest-init guest_init.c)
fabosd_target(guest-init)
add_executable(guest-run guest_run.c shm_objects.c)
fabosd_target(guest-run)
target_include_directories(guest-run PRIVATE ..)
