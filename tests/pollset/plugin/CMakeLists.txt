set_property(DIRECTORY PROPERTY LABELS host)

add_library(pollset_provider MODULE provider.c)
fabosd_target(pollset_provider)
target_link_libraries(pollset_provider PRIVATE fabosd)

fabosd_suite(pollset_plugin VARIANTS spin SOURCES unload.c
             LIBRARIES test_pollset_fixture ${CMAKE_DL_LIBS})
target_compile_definitions(test_pollset_plugin PRIVATE PROVIDER="$<TARGET_FILE:pollset_provider>")
add_dependencies(test_pollset_plugin pollset_provider)
