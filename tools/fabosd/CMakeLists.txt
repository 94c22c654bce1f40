# An object library, so that tests can link the command against a fake kernel.
add_library(fabosd-command-objects OBJECT
  arguments.c binding.c cpus.c json.c launcher.c main.c map.c planning.c probes.c text.c
  calc.c info.c plan.c run.c set.c shm.c show.c)
fabosd_strict_target(fabosd-command-objects)
target_link_libraries(fabosd-command-objects PUBLIC fabosd-topo Jansson::Jansson)

add_executable(fabosd-command)
set_target_properties(fabosd-command PROPERTIES OUTPUT_NAME fabosd)

# front.c says why the command is split. That needs glibc's $ORIGIN in dlopen(), which a sanitizer
# would take for its own folder. The module lies at the same relative path in the build tree.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
check_symbol_exists(__GLIBC__ stdio.h FABOSD_HAVE_GLIBC)
set(module_dir ${CMAKE_INSTALL_FULL_LIBDIR}/fabosd)
file(RELATIVE_PATH to_module ${CMAKE_INSTALL_FULL_BINDIR} ${module_dir})
if(FABOSD_SPLIT_COMMAND AND FABOSD_HAVE_GLIBC AND NOT FABOSD_SANITIZE AND NOT CMAKE_CROSSCOMPILING
   AND NOT CMAKE_CONFIGURATION_TYPES AND Hwloc_LIBRARY MATCHES "[.]so$"
   AND to_module MATCHES "^[.][.]/[^.]")
  set_target_properties(fabosd-command-objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  add_library(fabosd-command-module MODULE)
  set_target_properties(fabosd-command-module PROPERTIES PREFIX "" OUTPUT_NAME command
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${to_module})
  target_link_libraries(fabosd-command-module PRIVATE fabosd-command-objects)
  target_link_options(fabosd-command-module PRIVATE LINKER:-z,defs)
  if(FABOSD_INSTALL)
    install(TARGETS fabosd-command-module DESTINATION ${CMAKE_INSTALL_LIBDIR}/fabosd)
  endif()

  target_sources(fabosd-command PRIVATE front.c)
  fabosd_strict_target(fabosd-command)
  target_compile_definitions(fabosd-command PRIVATE
    MODULE_FROM_PROGRAM="${to_module}/command.so" MODULE_AS_INSTALLED="${module_dir}/command.so")
  target_link_libraries(fabosd-command PRIVATE fabosd ${CMAKE_DL_LIBS})
  target_link_options(fabosd-command PRIVATE LINKER:--gc-sections)
  add_dependencies(fabosd-command fabosd-command-module)
else()
  target_link_libraries(fabosd-command PRIVATE fabosd-command-objects)
endif()

find_program(SCDOC scdoc)
if(SCDOC)
  set(page ${CMAKE_CURRENT_SOURCE_DIR}/fabosd.1.scd)
  add_custom_command(OUTPUT fabosd.1 COMMAND ${SCDOC} < ${page} > fabosd.1 DEPENDS ${page})
  add_custom_target(fabosd-manual ALL DEPENDS fabosd.1)
else()
  message(STATUS "fabosd: leaving out the man page, which needs scdoc")
endif()

if(FABOSD_INSTALL)
  install(TARGETS fabosd-command)
  install(FILES completion.bash RENAME fabosd
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  if(SCDOC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fabosd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
endif()
