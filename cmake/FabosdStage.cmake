# CPack runs this between gathering a package's files and packing them.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# What Debian's policy asks for: a copyright file, a changelog, and compressed pages.
function(stage_deb prefix)
  set(doc ${prefix}/${CPACK_FABOSD_DOC_DIR})
  file(RENAME ${doc}/LICENSE ${doc}/copyright)
  string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE ${doc}/changelog "fabosd (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * Built from fabosd ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
  file(GLOB_RECURSE pages ${prefix}/${CPACK_FABOSD_MAN_DIR}/*)
  run(gzip -9n ${doc}/changelog ${pages})
  run(chmod -R u=rwX,go=rX ${prefix})
endfunction()

if(NOT CPACK_INSTALL_CMAKE_PROJECTS)
  if(NOT EXISTS ${CPACK_FABOSD_SOURCE_DIR}/.git)
    message(FATAL_ERROR "fabosd: a source archive can only be made from a git checkout")
  endif()
  run(git -C ${CPACK_FABOSD_SOURCE_DIR} -c tar.umask=022 archive HEAD
      COMMAND tar -x -f - -C ${CPACK_TEMPORARY_DIRECTORY})
elseif(CPACK_GENERATOR STREQUAL "DEB")
  stage_deb(${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
endif()
