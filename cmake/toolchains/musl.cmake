# musl on a glibc host. CMAKE_FIND_ROOT_PATH names the prefixes of libraries built for it.
include(${CMAKE_CURRENT_LIST_DIR}/target-only.cmake)
set(CMAKE_C_COMPILER musl-gcc)
