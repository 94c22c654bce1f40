# Debian's cross gcc.
#   CROSS_TRIPLE          such as s390x-linux-gnu
#   CROSS_QEMU            the qemu-user program that runs the tests, if one is needed
#   CMAKE_FIND_ROOT_PATH  one folder with the target's library packages unpacked in it
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CROSS_TRIPLE CMAKE_FIND_ROOT_PATH)
include(${CMAKE_CURRENT_LIST_DIR}/target-only.cmake)

set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${CROSS_TRIPLE})
string(REPLACE i686 i386 CMAKE_LIBRARY_ARCHITECTURE ${CROSS_TRIPLE})
set(CMAKE_C_COMPILER ${CROSS_TRIPLE}-gcc)

set(cross_libc /usr/${CROSS_TRIPLE})
set(cross_libraries ${CMAKE_FIND_ROOT_PATH}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES
  ${CMAKE_FIND_ROOT_PATH}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

# A test that becomes another user may be unable to read that folder.
set(CUnit_LIBRARY ${cross_libraries}/libcunit.a CACHE FILEPATH "" FORCE)

# Unlike the newer RUNPATH, an RPATH also finds the libraries that libraries need.
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "-Wl,--disable-new-dtags,-rpath,${cross_libc}/lib:${cross_libraries}")

if(CROSS_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${CROSS_QEMU} -L ${cross_libc})
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "i686") # An x86-64 kernel runs these itself.
  string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,--dynamic-linker=${cross_libc}/lib/ld-linux.so.2")
endif()
