# The gcc of the conda environment CONDA_ROOT, with that environment's sysroot and libraries.
# Programs also run on the sysroot's glibc, and not on the host's newer one.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CONDA_ROOT)
set(CMAKE_C_COMPILER ${CONDA_ROOT}/bin/x86_64-conda-linux-gnu-gcc)
set(sysroot ${CONDA_ROOT}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH ${CONDA_ROOT} ${sysroot})
include(${CMAKE_CURRENT_LIST_DIR}/target-only.cmake)

string(JOIN , CMAKE_EXE_LINKER_FLAGS_INIT -Wl --disable-new-dtags
  --dynamic-linker=${sysroot}/lib64/ld-linux-x86-64.so.2 -rpath=${sysroot}/lib64:${CONDA_ROOT}/lib)
