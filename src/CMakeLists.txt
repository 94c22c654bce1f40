fabosd_archive(fabosd fabosd
  core/bind.c core/bind_process.c core/bind_string.c
  core/channel.c
  core/cond.c core/lock.c
  core/cpuset.c core/cpuset_format.c core/cpuset_parse.c
  core/file_values.c
  core/log.c core/message.c core/settings.c
  core/memmon.c core/memmon_backend.c core/memmon_hooks.c core/ranges.c
  core/octets.c core/siphash.c
  core/pages.c
  core/peer.c core/peer_copy.c
  core/poll_table.c core/pollset.c core/pollset_export.c core/pollset_spin.c
  core/pollset_wait.c core/wakeup.c
  core/shm.c core/shm_attach.c core/shm_create.c core/shm_inspect.c core/shm_names.c
  core/shm_open.c core/shm_trailer.c
  core/thread_group.c core/thread_list.c
  core/wire.c core/wire_format.c core/wire_input.c core/wire_state.c core/wire_table.c
  core/wire_udp.c
  unix/channel_open.c unix/channel_user.c
  unix/clock.c unix/cond_clock.c unix/entropy.c unix/env.c unix/os_name.c
  unix/fd.c unix/fd_wait.c unix/fds.c unix/file.c unix/poll.c
  unix/map.c unix/shm_io.c
  unix/netif.c unix/socket.c unix/udp.c unix/udp_address.c)
target_link_libraries(fabosd PUBLIC Threads::Threads)
target_compile_definitions(fabosd PRIVATE FABOSD_OS_NAME="${FABOSD_OS}")

# Each branch has the same lines: threads; pollset; pages; shared memory; monitor; other processes;
# sockets.
if(FABOSD_OS STREQUAL "linux")
  target_sources(fabosd PRIVATE
    linux/affinity.c linux/thread_busy.c linux/thread_facts.c linux/thread_stat.c linux/threads.c
    linux/doorbell.c linux/epoll.c unix/wakeup_eventfd.c
    linux/dir.c linux/page_sizes.c linux/pages.c
    linux/shm.c linux/shm_huge.c linux/shm_names.c unix/shm_reserve.c
    linux/mappings.c linux/uffd.c linux/uffd_reader.c linux/uffd_watch.c
    linux/process_copy.c linux/process_watch.c
    linux/channel_name.c linux/link_speed.c)
elseif(FABOSD_OS STREQUAL "freebsd")
  target_sources(fabosd PRIVATE
    freebsd/affinity.c unix/no_thread_busy.c freebsd/thread_facts.c freebsd/threads.c
    freebsd/kqueue.c freebsd/kqueue_new.c unix/wakeup_eventfd.c
    freebsd/pages.c unix/pages.c
    freebsd/shm.c freebsd/shm_names.c freebsd/shm_token.c freebsd/sysctl.c unix/shm_posix.c
    unix/no_uffd.c
    unix/no_process_copy.c freebsd/process_watch.c
    unix/channel_name.c freebsd/link_speed.c)
else()
  target_sources(fabosd PRIVATE
    unix/no_affinity.c unix/no_thread_busy.c unix/no_thread_facts.c
    unix/no_native_poller.c unix/wakeup_pipe.c
    unix/no_huge_pages.c unix/pages.c
    unix/shm_generic.c unix/shm_posix.c unix/shm_reserve.c
    unix/no_uffd.c
    unix/no_process_copy.c unix/no_process_watch.c
    unix/channel_name.c unix/no_link_speed.c)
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
