add_executable(regcache regcache.c)
target_link_libraries(regcache PRIVATE fabosd::fabosd)

if(COMMAND fabosd_strict_target)
  fabosd_strict_target(regcache)
endif()
