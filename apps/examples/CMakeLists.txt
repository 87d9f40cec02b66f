add_executable(heat heat/heat.c heat/field.c heat/options.c)
target_link_libraries(heat PRIVATE mpi)
set_target_properties(heat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
