# The hooks and UCX are preloaded only into their own contenders.
find_library(FABOSD_UCS_LIBRARY ucs REQUIRED)
fabosd_benchmark(memmon SOURCES bypass.c memmon.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(bench_memmon PRIVATE
  HOOKS="$<TARGET_FILE:fabosd-hooks>" UCX="${FABOSD_UCS_LIBRARY}")
add_dependencies(bench_memmon fabosd-hooks)
