# The copies of the kernel's numbers and structures. The leg enterprise repeats the comparison with
# the newest headers, which have all the originals.
if(NOT FABOSD_LAYER_FILES_TEXT MATCHES ",linux/")
  return()
endif()
foreach(check copies_match_the_kernels_headers a_wrong_copy_is_caught no_copy_lies_elsewhere)
  fabosd_test(abi.${check} sh ${CMAKE_CURRENT_SOURCE_DIR}/abi.sh ${check} ${CMAKE_C_COMPILER})
  set_property(TEST abi.${check} PROPERTY LABELS host)
endforeach()
