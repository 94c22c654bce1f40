# `zig cc`, which brings the headers and the C library stubs of other systems.
#   ZIG_TARGET            such as x86_64-freebsd.14.3, x86_64-netbsd or aarch64-macos
#   CMAKE_FIND_ROOT_PATH  the prefixes of libraries built for that target
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
include(${CMAKE_CURRENT_LIST_DIR}/target-only.cmake)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${ZIG_TARGET}")
if(ZIG_TARGET MATCHES "-freebsd")
  set(CMAKE_SYSTEM_NAME FreeBSD)
elseif(ZIG_TARGET MATCHES "-netbsd")
  set(CMAKE_SYSTEM_NAME NetBSD)
elseif(ZIG_TARGET MATCHES "-macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_VERSION 22)
  # CMake insists on this tool, but has no use for it when no RPATH needs rewriting.
  set(CMAKE_INSTALL_NAME_TOOL false)
  set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
else()
  message(FATAL_ERROR "ZIG_TARGET is '${ZIG_TARGET}', but must name freebsd, netbsd or macos")
endif()

find_program(ZIG zig REQUIRED)
set(CMAKE_C_COMPILER ${ZIG} cc -target ${ZIG_TARGET})
set(CMAKE_C_LINKER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/zig-link)
set(CMAKE_C_CREATE_STATIC_LIBRARY
  "<CMAKE_COMMAND> -E rm -f <TARGET>" "\"${ZIG}\" ar qcs <TARGET> <OBJECTS>")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Darwin") # Shared objects must not leave symbols undefined.
  set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,-z,defs)
  set(CMAKE_MODULE_LINKER_FLAGS_INIT -Wl,-z,defs)
endif()
