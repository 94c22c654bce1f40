# An object library, so that tests can link the command against a fake kernel.
add_library(fabosd-command-objects OBJECT
  arguments.c cpus.c json.c main.c text.c
  calc.c info.c run.c)
fabosd_strict_target(fabosd-command-objects)
target_link_libraries(fabosd-command-objects PUBLIC fabosd Jansson::Jansson)

add_executable(fabosd-command)
set_target_properties(fabosd-command PROPERTIES OUTPUT_NAME fabosd)
target_link_libraries(fabosd-command PRIVATE fabosd-command-objects)

if(FABOSD_INSTALL)
  install(TARGETS fabosd-command)
endif()
