fabosd_archive(fabosd fabosd
  core/bind/bind.c core/bind/process.c core/bind/string.c
  core/peer/channel.c
  core/base/cond.c core/base/lock.c
  core/cpuset/cpuset.c core/cpuset/format.c core/cpuset/parse.c
  core/base/file_number.c
  core/base/log.c core/base/message.c core/base/settings.c
  core/memmon/memmon.c core/memmon/backend.c core/memmon/hooks.c core/base/ranges.c
  core/wire/octets.c core/wire/siphash.c
  core/pages/pages.c
  core/peer/peer.c core/peer/copy.c
  core/pollset/table.c core/pollset/pollset.c core/pollset/export.c core/pollset/spin.c
  core/pollset/wait.c core/base/wakeup.c
  core/shm/shm.c core/shm/attach.c core/shm/create.c core/shm/inspect.c core/shm/names.c
  core/shm/open.c core/shm/trailer.c
  core/bind/thread_group.c core/bind/thread_list.c
  core/wire/wireup.c core/wire/format.c core/wire/input.c core/wire/state.c core/wire/table.c
  core/wire/udp.c
  core/peer/listener.c unix/socket_user.c
  core/base/clock.c unix/cond_clock.c unix/entropy.c unix/env.c core/base/os_name.c
  core/base/fd.c core/base/fd_wait.c unix/fds.c core/base/file.c unix/poll.c
  core/pages/map.c unix/shm_io.c
  core/wire/netif.c unix/socket.c unix/udp.c core/wire/address.c)
target_link_libraries(fabosd PUBLIC Threads::Threads)
target_compile_definitions(fabosd PRIVATE FABOSD_OS_NAME="${FABOSD_OS}")

# Each branch has the same lines: threads; pollset; pages; shared memory; monitor; other processes;
# sockets.
if(FABOSD_OS STREQUAL "linux")
  target_sources(fabosd PRIVATE
    linux/affinity.c linux/thread_busy.c linux/thread_facts.c linux/thread_stat.c linux/threads.c
    linux/doorbell.c linux/epoll.c unix/wakeup_eventfd.c
    linux/dir.c linux/page_sizes.c linux/huge_pages.c
    linux/shm.c linux/shm_huge.c linux/shm_names.c unix/shm_reserve.c
    linux/mappings.c linux/uffd.c linux/uffd_reader.c linux/uffd_watch.c
    linux/process_copy.c linux/process_watch.c
    linux/listener_name.c linux/link_speed.c)
elseif(FABOSD_OS STREQUAL "freebsd")
  target_sources(fabosd PRIVATE
    freebsd/affinity.c none/thread_busy.c freebsd/thread_facts.c freebsd/threads.c
    bsd/kqueue.c bsd/kqueue_new.c unix/wakeup_eventfd.c
    freebsd/huge_pages.c bsd/no_fork.c
    freebsd/shm.c freebsd/shm_names.c freebsd/shm_token.c freebsd/sysctl.c unix/shm_posix.c
    none/uffd.c
    none/process_copy.c bsd/process_watch.c
    unix/listener_name.c bsd/link_speed.c)
else()
  target_sources(fabosd PRIVATE
    none/affinity.c none/thread_busy.c none/thread_facts.c
    none/poller.c unix/wakeup_pipe.c
    none/huge_pages.c bsd/no_fork.c
    unix/shm.c unix/shm_posix.c unix/shm_reserve.c
    none/uffd.c
    none/process_copy.c none/process_watch.c
    unix/listener_name.c none/link_speed.c)
endif()

# What src/unix may use beyond POSIX's common ground.
include(CheckSymbolExists)
list(TRANSFORM FABOSD_FEATURE_MACROS PREPEND -D OUTPUT_VARIABLE CMAKE_REQUIRED_DEFINITIONS)
set(CMAKE_REQUIRED_LIBRARIES Threads::Threads)
set(CMAKE_REQUIRED_QUIET ON)
foreach(symbol issetugid pipe2 posix_fallocate ppoll pthread_condattr_setclock secure_getenv)
  string(TOUPPER FABOSD_HAVE_${symbol} have)
  check_symbol_exists(${symbol} "fcntl.h;poll.h;pthread.h;stdlib.h;unistd.h" ${have})
  if(${have})
    target_compile_definitions(fabosd PRIVATE ${have})
  endif()
endforeach()

if(NOT FABOSD_OS STREQUAL "linux")
  check_symbol_exists(shm_open sys/mman.h FABOSD_SHM_OPEN_IN_LIBC)
  if(NOT FABOSD_SHM_OPEN_IN_LIBC)
    target_link_libraries(fabosd PUBLIC rt)
    set_target_properties(fabosd PROPERTIES FABOSD_NEEDS_RT ON)
  endif()
endif()
