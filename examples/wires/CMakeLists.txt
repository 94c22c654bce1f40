add_executable(wires wires.c)
target_link_libraries(wires PRIVATE fabosd::fabosd)

if(COMMAND fabosd_strict_target)
  fabosd_strict_target(wires)
endif()
