add_executable(manners manners.c)
target_link_libraries(manners PRIVATE mpi Threads::Threads)

foreach(topic options streams endings faults)
  encore_python_test(mpirun_${topic} test_${topic}.py)
endforeach()
