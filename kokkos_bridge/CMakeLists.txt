# The bridge is headers only, since the version of Kokkos is the user's. So the prefix has it even without a Kokkos.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.hpp)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/encore/${header} COPYONLY)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/mpi_abi/encore/${header} COPYONLY)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/cmake/Kokkos.cmake ${PROJECT_BINARY_DIR}/lib/cmake/Encore/Kokkos.cmake COPYONLY)
