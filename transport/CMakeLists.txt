find_package(Threads REQUIRED)
encore_layer(transport LTO USES encore_support Threads::Threads ${CMAKE_DL_LIBS})

# Only the headers are needed here. The library is loaded at run time, by jobs that span nodes.
find_path(ENCORE_LIBFABRIC_HEADERS rdma/fabric.h)
if(ENCORE_LIBFABRIC_HEADERS)
  target_include_directories(encore_transport SYSTEM PRIVATE ${ENCORE_LIBFABRIC_HEADERS})
  target_compile_definitions(encore_transport PRIVATE ENCORE_HAS_LIBFABRIC)
else()
  message(WARNING "libfabric's headers (libfabric-dev) were not found, so this build runs jobs on one node only")
endif()
