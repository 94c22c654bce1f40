# The leg linux-4.18-filter runs the whole suite under this filter.
include(CheckIncludeFile)
set(CMAKE_REQUIRED_QUIET ON)
check_include_file(linux/seccomp.h FABOSD_HAVE_SECCOMP_H)
if(NOT FABOSD_LAYER_FILES_TEXT MATCHES ",linux/" OR NOT FABOSD_HAVE_SECCOMP_H)
  return()
endif()

add_executable(as_linux_4_18 as_linux_4_18.c)
fabosd_target(as_linux_4_18)
if(TARGET fabosd-command AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  fabosd_test(old_kernel.info_names_what_is_lost sh ${CMAKE_CURRENT_SOURCE_DIR}/info.sh
              $<TARGET_FILE:as_linux_4_18> $<TARGET_FILE:fabosd-command>)
endif()
