# The layer for a system that has none of its own: plain POSIX, and what feature checks find.
# ../features.cmake lists the features.

fabosd_has_symbol(FABOSD_HAVE_MINHERIT minherit sys/mman.h)
if(FABOSD_HAVE_MINHERIT)
  fabosd_provide(no-fork-pages bsd/no_fork.c)
endif()

# The poller needs user events, which NetBSD has from release 10 on.
fabosd_has_symbol(FABOSD_HAVE_EVFILT_USER EVFILT_USER sys/types.h sys/event.h)
if(FABOSD_HAVE_EVFILT_USER)
  fabosd_provide(pollset-kqueue bsd/kqueue.c bsd/kqueue_new.c)
endif()

fabosd_has_symbol(FABOSD_HAVE_EVFILT_PROC EVFILT_PROC sys/types.h sys/event.h)
if(FABOSD_HAVE_EVFILT_PROC)
  fabosd_provide(peer-watching bsd/process_watch.c bsd/kqueue_new.c)
endif()

include(CheckStructHasMember)
check_struct_has_member("struct if_data" ifi_baudrate "sys/types.h;sys/socket.h;net/if.h"
                        FABOSD_HAVE_IFI_BAUDRATE)
if(FABOSD_HAVE_IFI_BAUDRATE)
  fabosd_provide(link-speed bsd/link_speed.c)
endif()
