# The shape of src/ that docs/architecture.md describes.
if(NOT CMAKE_NM OR APPLE)
  fabosd_skip(layout "needs an nm for ELF")
  set_property(TEST layout PROPERTY LABELS host)
  return()
endif()

set(objects $<TARGET_OBJECTS:fabosd>)
if(TARGET fabosd-topo)
  list(APPEND objects $<TARGET_OBJECTS:fabosd-topo>)
endif()
foreach(check no_module_depends_on_itself subsystems_use_only_what_they_build_on
              os_folders_define_nothing_public no_private_name_mimics_a_public_one
              os_folders_use_only_the_seams_and_the_base core_asks_for_no_os)
  fabosd_test(layout.${check} sh ${CMAKE_CURRENT_SOURCE_DIR}/layout.sh ${check} ${CMAKE_NM}
              ${objects} COMMAND_EXPAND_LISTS)
  set_property(TEST layout.${check} PROPERTY LABELS host)
endforeach()
