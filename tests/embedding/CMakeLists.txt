add_executable(only_parses only_parses.c)
fabosd_target(only_parses)
target_link_libraries(only_parses PRIVATE fabosd)
fabosd_test(embedding.parsing_links_neither_pollset_nor_shm sh -c
  "grep -q fabosd_cpuset_parse \"$0\" && ! grep -q -e 'fabosd__*poll' -e 'fabosd__*shm' \"$0\""
  $<TARGET_FILE:only_parses>)

add_subdirectory(copies)
