# The memory-release monitor.
target_sources(fabosd PRIVATE
  core/memmon.c core/memmon_backend.c core/memmon_hooks.c core/ranges.c unix/no_uffd.c)
