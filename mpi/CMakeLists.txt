encore_layer(mpi LTO USES encore_transport)
