encore_layer(transport LTO USES encore_support)
