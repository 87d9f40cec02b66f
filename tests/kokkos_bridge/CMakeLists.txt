# The Kokkos bridge, tested on whole jobs whose processes really die. Kokkos is slow to compile, so all is one unit.
if(NOT TARGET Encore::kokkos OR ENCORE_SANITIZE STREQUAL "thread")
  return()
endif()

add_executable(kokkos_scenarios scenarios/main.cpp)
target_compile_options(kokkos_scenarios PRIVATE -O0)
target_link_libraries(kokkos_scenarios PRIVATE Encore::kokkos)

foreach(topic captures)
  encore_python_test(kokkos_${topic} test_${topic}.py)
endforeach()
