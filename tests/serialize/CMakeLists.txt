encore_test(serialize_test SOURCES record_test.cpp USES encore_serialize)
target_compile_definitions(serialize_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
