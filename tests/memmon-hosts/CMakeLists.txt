# The monitor beside real hosts: Open MPI, UCX, other allocators and a leak checker.
# `scripts/matrix memmon-hosts` installs them, and runs these tests with only loopback.
if(NOT memmon-uffd IN_LIST FABOSD_LAYER_HAS OR NOT TARGET fabosd-hooks)
  return()
endif()

add_library(beside_objects OBJECT beside.c)
fabosd_target(beside_objects)
target_link_libraries(beside_objects PUBLIC test_main memmon_support memmon_protocol)

option(FABOSD_TEST_HOSTS "Test the memory monitor beside Open MPI, UCX and other allocators" OFF)
mark_as_advanced(FABOSD_TEST_HOSTS)
if(NOT FABOSD_TEST_HOSTS)
  return()
endif()

foreach(library libmpi.so.40 libucs.so.0 libucm.so.0 libjemalloc.so.2 libtcmalloc_minimal.so.4
                libc_malloc_debug.so.0 liblsan.so.0)
  string(REGEX REPLACE "^lib|[.]so.*" "" name ${library})
  find_library(FABOSD_HOST_${name} ${library} REQUIRED)
  set(${name} ${FABOSD_HOST_${name}})
endforeach()
find_program(FABOSD_HOST_mpirun mpirun.openmpi REQUIRED)
set(hooks $<TARGET_FILE:fabosd-hooks>)
set(ucx ${ucs} ${ucm})
set(mpi_and_ucx ${mpi} ${ucx})

add_custom_target(memmon_hosts DEPENDS fabosd-hooks)
foreach(host plain mpi ucx mpi_and_ucx)
  add_executable(beside_${host})
  target_link_options(beside_${host} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(beside_${host} PRIVATE
    beside_objects test_main memmon_support memmon_protocol ${${host}} ${CMAKE_DL_LIBS})
  add_dependencies(memmon_hosts beside_${host})
endforeach()

# beside(<name> <host> <test> <backend> [PRELOAD <library>...] [ENV <setting>...] [RUN <word>...])
function(beside name host test backend)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "" "PRELOAD;ENV;RUN")
  if(backend STREQUAL "hooks")
    list(PREPEND arg_PRELOAD ${hooks})
  endif()
  list(JOIN arg_PRELOAD ":" preload)
  fabosd_test(hosts.${name}.${backend}.${test} ${arg_RUN} env LD_PRELOAD=${preload} ${arg_ENV}
    $<TARGET_FILE:beside_${host}> ${test} ${backend})
  set_property(TEST hosts.${name}.${backend}.${test} PROPERTY TIMEOUT 60)
endfunction()

# Without a fabric, Open MPI takes UCX only if it may use any transport.
set(mpirun ${FABOSD_HOST_mpirun} --allow-run-as-root --oversubscribe --bind-to none -np 2)
set(over_ucx --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any)

# The cases in which UCX takes calls away from the hooks, so that they must refuse. UCX patches the
# wrappers instead of the C library where the loader has put that library before UCX's own.
set(blind "^hooks (mpi_patcher|mpi_bistro|loaded_ucx_reloc|mpi_reloc) ")

# beside_ucx(<name> <host> <option of beside>...): in each order, on each backend.
function(beside_ucx name host)
  foreach(backend uffd hooks)
    foreach(order before after)
      set(verdict sees)
      if("${backend} ${name} ${order}" MATCHES "${blind}")
        set(verdict refuses)
      endif()
      beside(${name} ${host} ${verdict}_when_opened_${order}_the_host ${backend} ${ARGN})
    endforeach()
  endforeach()
endfunction()

# By default Open MPI patches the C library too, and passes its events on to UCX.
beside_ucx(mpi_default mpi RUN ${mpirun})
beside_ucx(mpi_patcher mpi RUN ${mpirun} ${over_ucx})
foreach(mode bistro reloc none)
  set(setting UCX_MEM_MMAP_HOOK_MODE=${mode})
  # With reloc, UCX 1.13 deadlocks on its own unless the loader finds it before the C library.
  set(host mpi)
  if(mode STREQUAL "reloc")
    set(host mpi_and_ucx)
  endif()
  beside_ucx(mpi_${mode} ${host} ENV ${setting}
    RUN ${mpirun} ${over_ucx} --mca opal_common_ucx_opal_mem_hooks 0)
  beside_ucx(loaded_ucx_${mode} plain ENV ${setting} LOAD_UCX=${ucs})
endforeach()

foreach(backend uffd hooks)
  # A linked UCX starts before the program does.
  foreach(mode bistro reloc)
    set(verdict sees)
    if(backend STREQUAL "hooks" AND mode STREQUAL "reloc")
      set(verdict refuses)
    endif()
    beside(linked_ucx_${mode} ucx ${verdict}_when_opened_after_the_host ${backend}
      ENV UCX_MEM_MMAP_HOOK_MODE=${mode})
  endforeach()

  set(test sees_when_opened_after_the_host)
  beside(malloc_checker plain ${test} ${backend} PRELOAD ${c_malloc_debug} ENV MALLOC_CHECK_=3)
  beside(jemalloc plain ${test} ${backend} PRELOAD ${jemalloc})
  beside(jemalloc_eager plain ${test} ${backend} PRELOAD ${jemalloc}
    ENV MALLOC_CONF=dirty_decay_ms:0,retain:false)
  beside(tcmalloc plain ${test} ${backend} PRELOAD ${tcmalloc_minimal})
  beside(tcmalloc_eager plain ${test} ${backend} PRELOAD ${tcmalloc_minimal}
    ENV TCMALLOC_AGGRESSIVE_DECOMMIT=true)
endforeach()

# An allocator in front of the hooks hides them.
foreach(allocator c_malloc_debug jemalloc tcmalloc_minimal)
  fabosd_test(hosts.${allocator}_first.hooks.refuses env LD_PRELOAD=${${allocator}}:${hooks}
    $<TARGET_FILE:beside_plain> refuses_when_opened_after_the_host hooks)
endforeach()

beside(leak_checker plain program_ends_while_threads_release uffd PRELOAD ${lsan})
