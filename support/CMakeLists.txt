encore_layer(support LTO USES Threads::Threads)
target_compile_definitions(encore_support PUBLIC ENCORE_VERSION="${PROJECT_VERSION}")
