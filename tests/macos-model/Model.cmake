# Makes the generic layer's feature checks find what they find on macOS. The preset macos-model has
# CMake read this file right after project(), and CMakeLists.txt here adds the model's calls.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h FABOSD_HAVE_GLIBC)
if(NOT FABOSD_HAVE_GLIBC OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "The macOS model needs 64-bit Linux with glibc")
endif()

set(FABOSD_MACOS_MODEL ON)
set(CMAKE_REQUIRED_INCLUDES ${CMAKE_CURRENT_LIST_DIR}/include)
foreach(missing PIPE2 POSIX_FALLOCATE PPOLL)
  set(FABOSD_HAVE_${missing} OFF)
endforeach()
