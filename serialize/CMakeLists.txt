encore_layer(serialize USES encore_mpi nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
