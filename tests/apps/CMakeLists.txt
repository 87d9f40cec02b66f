if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/mpirun/CMakeLists.txt)
  add_subdirectory(mpirun)
endif()
add_subdirectory(disk)

foreach(topic wrappers heat bench)
  encore_python_test(apps_${topic} test_${topic}.py)
endforeach()
