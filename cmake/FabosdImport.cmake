include(FindPackageHandleStandardArgs)

# Ends a Find module: makes <package>::<package> from <package>_LIBRARY and <package>_INCLUDE_DIR.
macro(fabosd_import package)
  find_package_handle_standard_args(${package} REQUIRED_VARS
    ${package}_LIBRARY ${package}_INCLUDE_DIR)
  mark_as_advanced(${package}_LIBRARY ${package}_INCLUDE_DIR)
  if(${package}_FOUND AND NOT TARGET ${package}::${package})
    add_library(${package}::${package} UNKNOWN IMPORTED)
    set_target_properties(${package}::${package} PROPERTIES
      IMPORTED_LOCATION "${${package}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${${package}_INCLUDE_DIR}")
  endif()
endmacro()
