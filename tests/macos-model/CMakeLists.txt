# What macOS has in common with FreeBSD comes from that model. The calls in which it differs get
# another name there, so that those of kernel/ can stand in front of them.
set(freebsd ${PROJECT_SOURCE_DIR}/tests/freebsd-model)
set(shared descriptors.c kqueue.c machine.c network.c sockets.c)
list(TRANSFORM shared PREPEND ${freebsd}/kernel/)
set_property(SOURCE ${shared} PROPERTY COMPILE_DEFINITIONS kevent=freebsd_kevent poll=freebsd_poll
                                                           REFUSAL=EMSGSIZE DATAGRAM_STAYS=true)

add_library(macos_model SHARED ${shared} kernel/events.c kernel/shm.c kernel/sockets.c)
fabosd_target(macos_model)
target_include_directories(macos_model SYSTEM PUBLIC include PRIVATE ${freebsd}/include)
target_include_directories(macos_model PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(macos_model INTERFACE MACOS_MODEL)
target_link_libraries(macos_model PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(fabosd PUBLIC macos_model)
target_compile_definitions(fabosd PRIVATE __APPLE__)

fabosd_suite(macos LIBRARIES test_segments SOURCES macos.c ${PROJECT_SOURCE_DIR}/tests/peer/common.c)
target_compile_options(test_macos PRIVATE -idirafter ${freebsd}/include)
