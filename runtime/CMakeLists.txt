encore_layer(runtime USES encore_transport)
