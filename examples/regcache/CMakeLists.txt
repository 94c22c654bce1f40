add_library(regcache-objects OBJECT regcache.c stress.c)
target_link_libraries(regcache-objects PUBLIC fabosd::fabosd)
target_include_directories(regcache-objects PUBLIC .)

add_executable(regcache main.c)
target_link_libraries(regcache PRIVATE regcache-objects)

if(COMMAND fabosd_strict_target)
  fabosd_strict_target(regcache-objects)
  fabosd_strict_target(regcache)
endif()
