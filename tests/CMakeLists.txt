include(FabosdTest)

add_subdirectory(support)
foreach(part api base bind channel command cpuset embedding fuzz memmon memmon-paths numa ofi pages
             peer pollset provider shm soak sweep threads topo wire)
  add_subdirectory(${part})
endforeach()
if(TARGET freebsd_model)
  add_subdirectory(freebsd-model)
endif()
