# fabosd(7), and the section 3 pages, which are made from the headers' comments.
find_program(SCDOC scdoc)
find_program(AWK awk)
if(NOT SCDOC OR NOT AWK)
  message(STATUS "fabosd: leaving out the library's man pages, which need scdoc and awk")
  return()
endif()

set(include ${PROJECT_SOURCE_DIR}/include)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
file(GLOB headers CONFIGURE_DEPENDS ${include}/fabosd/*.h)
list(APPEND headers ${include}/fabosd-ofi.h ${include}/fabosd.h)

# The overview is written last, so it stands for all.
add_custom_command(OUTPUT man7/fabosd.7
  COMMAND ${CMAKE_COMMAND} -E rm -rf man3 man7
  COMMAND ${CMAKE_COMMAND} -E make_directory man3 man7
  COMMAND ${AWK} -v out=. -v scdoc=${SCDOC} -v overview=${here}/fabosd.7.scd
          -v version=${PROJECT_VERSION} -f ${here}/headers.awk -f ${here}/pages.awk ${headers}
  DEPENDS fabosd.7.scd headers.awk pages.awk ${headers}
  VERBATIM)
add_custom_target(fabosd-library-manual ALL DEPENDS man7/fabosd.7)

install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man3 ${CMAKE_CURRENT_BINARY_DIR}/man7 TYPE MAN)
