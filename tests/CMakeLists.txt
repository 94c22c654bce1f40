include(FabosdTest)

add_subdirectory(support)
foreach(part base bind channel command cpuset embedding numa ofi pages peer pollset provider shm
             threads topo)
  add_subdirectory(${part})
endforeach()
if(TARGET freebsd_model)
  add_subdirectory(freebsd-model)
endif()
