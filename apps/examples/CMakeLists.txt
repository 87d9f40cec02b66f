set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_executable(heat heat/heat.c heat/field.c heat/options.c)
target_link_libraries(heat PRIVATE mpi)

# They start no thread of their own, and are slow to compile.
if(TARGET Encore::kokkos AND NOT ENCORE_SANITIZE STREQUAL "thread")
  foreach(example kokkos_heat lennard_jones)
    add_executable(${example} ${example}/main.cpp)
    target_link_libraries(${example} PRIVATE Encore::kokkos)
  endforeach()
  # A stencil that is not vectorised would make its checkpoints look cheap.
  target_compile_options(kokkos_heat PRIVATE $<$<CONFIG:Release>:-O3>)
endif()
