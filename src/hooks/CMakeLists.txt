# libfabosd-hooks.so. It wraps the C library, so the system picks its files, not the OS layer.
if(FABOSD_OS STREQUAL "generic")
  return()
endif()

string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
add_library(fabosd-hooks SHARED heap.c maps.c marks.c next.c ${system}.c)
add_library(fabosd::hooks ALIAS fabosd-hooks)
fabosd_strict_target(fabosd-hooks)
set_target_properties(fabosd-hooks PROPERTIES
  EXPORT_NAME hooks SOVERSION 1 C_VISIBILITY_PRESET hidden)
target_include_directories(fabosd-hooks PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fabosd-hooks PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Lazy binding would enter the loader from free(). A sanitizer's runtime calls the wrappers before
# it is ready for instrumented code; only UBSan's needs no start.
target_compile_options(fabosd-hooks PRIVATE -fno-builtin -fno-sanitize=all)
if(FABOSD_SANITIZE MATCHES "undefined")
  target_compile_options(fabosd-hooks PRIVATE -fsanitize=undefined)
endif()
target_link_options(fabosd-hooks PRIVATE LINKER:-z,now,-z,nodelete)

# FreeBSD has no break on its newer architectures.
if(system STREQUAL "linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|riscv")
  target_sources(fabosd-hooks PRIVATE brk.c)
  target_compile_definitions(fabosd-hooks PRIVATE
    "FABOSD_BRK_ARGUMENT=$<$<PLATFORM_ID:FreeBSD>:const >void *")
endif()

# A program need not name any of its symbols, and then --as-needed would drop it. As an option it
# also comes before the libraries, where an allocator may be.
include(CheckLinkerFlag)
set(CMAKE_REQUIRED_QUIET ON)
set(keep --push-state,--no-as-needed)
check_linker_flag(C LINKER:${keep},--pop-state FABOSD_HAVE_PUSH_STATE)
if(FABOSD_HAVE_PUSH_STATE)
  target_link_options(fabosd-hooks INTERFACE
    "LINKER:${keep},$<TARGET_LINKER_FILE:fabosd::hooks>,--pop-state")
endif()

if(FABOSD_INSTALL)
  install(TARGETS fabosd-hooks EXPORT fabosd-targets)
  configure_file(fabosd-hooks.pc.in fabosd-hooks.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fabosd-hooks.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
