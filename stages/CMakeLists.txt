encore_layer(stages LTO USES encore_serialize encore_runtime)
