# The memory-release monitor.
target_sources(fabosd PRIVATE core/memmon.c core/memmon_backend.c core/memmon_hooks.c core/ranges.c)
if(FABOSD_OS STREQUAL "linux")
  target_sources(fabosd PRIVATE
    linux/mappings.c linux/uffd.c linux/uffd_reader.c linux/uffd_watch.c)
else()
  target_sources(fabosd PRIVATE unix/no_uffd.c)
endif()
