fabosd_suite(peer SOURCES common.c fds.c netif.c pieces.c watch.c)
fabosd_suite(peer_faults FAULTS SOURCES common.c faults.c)

if(FABOSD_OS STREQUAL "linux")
  fabosd_suite(peer_linux LIBRARIES test_machine SOURCES common.c copy.c forbidden.c linux.c
    no_pidfd.c)
  target_link_options(test_peer_linux PRIVATE
    "LINKER:--wrap=process_vm_readv,--wrap=process_vm_writev"
    "LINKER:--wrap=fabosd_file_read_int,--wrap=ioctl")
elseif(TARGET freebsd_model)
  fabosd_suite(peer_freebsd SOURCES common.c freebsd.c)
endif()
