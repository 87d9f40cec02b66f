add_executable(tally tally.c)
target_link_libraries(tally PRIVATE mpi)

foreach(topic resume damage endings tool)
  encore_python_test(disk_${topic} test_${topic}.py)
endforeach()
