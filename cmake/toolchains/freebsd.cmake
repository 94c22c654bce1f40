# clang and lld against the headers and libraries of an unpacked FreeBSD base system for x86-64.
#   CMAKE_SYSROOT         the folder that base.txz was unpacked into
#   CMAKE_FIND_ROOT_PATH  the prefixes of other libraries built for it
include(${CMAKE_CURRENT_LIST_DIR}/target-only.cmake)

set(CMAKE_SYSTEM_NAME FreeBSD)
set(CMAKE_SYSTEM_PROCESSOR amd64)

# clang takes the value of __FreeBSD__ from the target's name.
file(STRINGS ${CMAKE_SYSROOT}/usr/include/sys/param.h version REGEX "^#define __FreeBSD_version")
string(REGEX REPLACE "^[^0-9]*([0-9]+)[0-9][0-9][0-9][0-9][0-9].*" "\\1" CMAKE_SYSTEM_VERSION
       "${version}")

set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET x86_64-unknown-freebsd${CMAKE_SYSTEM_VERSION})
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
endforeach()
