# Builds the FreeBSD layer against the model, and gives every test a machine of its own.
if(NOT FABOSD_BUILD_TESTS)
  message(FATAL_ERROR "FABOSD_OS=freebsd on ${CMAKE_SYSTEM_NAME} builds against a model that is "
    "only for tests. Turn BUILD_TESTING on, or cross-compile with a FreeBSD toolchain file.")
endif()
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h FABOSD_HAVE_GLIBC)
if(NOT FABOSD_HAVE_GLIBC OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "The FreeBSD model needs 64-bit Linux with glibc")
endif()
set(FABOSD_INSTALL OFF)

# As a shared library it stands in front of libc and behind the linker's --wrap.
set(model_sources cpuset.c descriptors.c domainset.c kqueue.c machine.c memory.c network.c shm.c
                  sockets.c sysctl.c threads.c umtx.c)
list(TRANSFORM model_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/kernel/)
add_library(freebsd_model SHARED ${model_sources})
fabosd_target(freebsd_model)
target_include_directories(freebsd_model SYSTEM PUBLIC ${CMAKE_CURRENT_LIST_DIR}/include)
target_compile_definitions(freebsd_model INTERFACE FREEBSD_MODEL)
target_link_libraries(freebsd_model PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(fabosd PUBLIC freebsd_model)

# CMAKE_TEST_LAUNCHER would do this from CMake 3.29 on, but not for scripts.
function(add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NAME COMMAND)
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    string(REGEX REPLACE "^[^;]+" "$<TARGET_FILE:${program}>" arg_COMMAND "${arg_COMMAND}")
  endif()
  _add_test(NAME ${arg_NAME} COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/boot ${arg_COMMAND})
endfunction()
