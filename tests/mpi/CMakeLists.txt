encore_test(datatype_test USES encore_mpi
  SOURCES datatype/datatype_test.cpp datatype/random_types_test.cpp datatype/reduction_test.cpp)

encore_mpi_test(p2p_test SOURCES p2p/matching_test.cpp p2p/transfer_test.cpp
  RANKS 1 2 3 COSTLY_RANKS 9 THREADED_RANKS 2)
# From 17 ranks on, rooted collectives use trees.
encore_mpi_test(coll_test SOURCES coll/movement_test.cpp coll/overlap_test.cpp coll/reduction_test.cpp
  RANKS 1 2 3 COSTLY_RANKS 5 8 19)
encore_test(planning_test SOURCES coll/planning_test.cpp USES encore_mpi)
add_executable(sums coll/sums.c)
target_link_libraries(sums PRIVATE mpi)
encore_mpi_test(objects_test RANKS 1 2 5 8 THREADED_RANKS 3
  SOURCES comm/construction_test.cpp comm/topology_test.cpp datatype/interface_test.cpp objects/properties_test.cpp)
encore_mpi_test(threads_test SOURCES threads_test.cpp THREADED_RANKS 2 4)
