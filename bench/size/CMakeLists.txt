# The code that a minimal user of each part links.
add_library(bench_size_empty OBJECT empty.c)
fabosd_strict_target(bench_size_empty)
fabosd_benchmark(size SOURCES size.c)
target_include_directories(bench_size PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# user(<part> <contender> <libraries> <prefix> <function>...): a part's users follow each other.
set(users "")
function(user part contender libraries prefix)
  string(MAKE_C_IDENTIFIER "size_${part}_${contender}" target)
  list(TRANSFORM ARGN PREPEND LINKER:--require-defined=${prefix})
  add_executable(${target})
  target_link_libraries(${target} PRIVATE bench_size_empty ${libraries})
  target_link_options(${target} PRIVATE LINKER:--gc-sections ${ARGN})
  add_dependencies(bench_size ${target})
  set(users "${users}{\"${part}\", \"${contender}\", \"$<TARGET_FILE:${target}>\"},\n" PARENT_SCOPE)
endfunction()

user("Nothing" fabosd fabosd "")
user("Pollset: open, add, wait, wake, close" fabosd fabosd fabosd_pollset_ open add wait wake close)
user("Pollset: open, add, wait, wake, close" libev "libev.a;m" ev_
  loop_new io_start run async_start async_send loop_destroy)
user("Pollset: open, add, wait, wake, close" libevent libevent_core.a event_
  base_new new add base_loop active base_free)
user("Pollset: open, add, wait, wake, close" libuv "libuv_a.a;Threads::Threads;${CMAKE_DL_LIBS}" uv_
  loop_init poll_init poll_start run async_init async_send loop_close)
user("Pages: map, unmap" fabosd fabosd fabosd_pages_ map unmap)
user("Shared memory: create, attach, close" fabosd fabosd fabosd_shm_ create attach addr close)
user("CPU sets: parse" fabosd fabosd fabosd_cpuset_ parse)
user("Binding: a thread, from text" fabosd fabosd fabosd_bind_ string)
user("Thread groups: start, release, close" fabosd fabosd fabosd_threads_ start release close)
user("Peers: open, read, wait, close" fabosd fabosd fabosd_peer_ open read wait close)
user("Channels: listen, connect, accept, signal" fabosd fabosd fabosd_
  listener_open listener_close channel_connect channel_accept channel_signal channel_drain
  channel_close)
user("Memory monitor: open, watch, drain, close" fabosd fabosd fabosd_memmon_
  open watch unwatch changed drain close)
user("Wireup: open on UDP, connect, accept, progress" fabosd fabosd fabosd_
  wireup_open_udp wireup_progress wireup_close wire_connect wire_accept wire_close)
user("Selectors, without hwloc's own code" fabosd fabosd::topo fabosd_ select)
user("Rank plans, without hwloc's own code" fabosd fabosd::topo fabosd_
  topo_open plan_open plan_close topo_close)

file(GENERATE OUTPUT users.inc CONTENT "${users}")
