if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/mpirun/CMakeLists.txt)
  add_subdirectory(mpirun)
endif()
add_subdirectory(disk)
add_subdirectory(faults)

foreach(topic wrappers heat bench)
  encore_python_test(apps_${topic} test_${topic}.py)
endforeach()

if(TARGET kokkos_heat)
  encore_python_test(apps_kokkos_examples test_kokkos_examples.py)
  encore_python_test(apps_kokkos_kills test_kokkos_kills.py TIMEOUT 3600 LABELS soak)
endif()
