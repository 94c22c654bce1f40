# libfabosd-hooks.so, which wraps the C library's calls that release memory.
if(NOT memmon-hooks IN_LIST FABOSD_LAYER_HAS)
  return()
endif()

add_library(fabosd-hooks SHARED heap.c maps.c marks.c next.c routes.c
            ${FABOSD_LAYER_SOURCES_hooks})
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

target_compile_definitions(fabosd-hooks PRIVATE
  "FABOSD_BRK_ARGUMENT=$<$<PLATFORM_ID:FreeBSD>:const >void *")

# With one slot for each function's address, routes.c reads the slot that another library rewrites.
target_compile_options(fabosd-hooks PRIVATE -fno-plt)

# glibc's malloc checker defines its functions only for the C library's first symbol version, which
# differs between architectures. It is the lowest that a program asks for.
set(probe ${CMAKE_CURRENT_BINARY_DIR}/calls_free)
file(CONFIGURE OUTPUT ${probe}.c CONTENT
  "#include <stdlib.h>\nvoid *volatile block;\nint main(void) { free(block); return 0; }\n")
try_compile(FABOSD_LINKS_FREE ${probe}.dir ${probe}.c COPY_FILE ${probe})
if(FABOSD_LINKS_FREE)
  file(STRINGS ${probe} versions REGEX "^GLIBC_[0-9.]+$")
  list(SORT versions COMPARE NATURAL)
  list(POP_FRONT versions first)
  target_compile_definitions(fabosd-hooks PRIVATE $<$<BOOL:${first}>:FABOSD_FIRST_GLIBC="${first}">)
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
