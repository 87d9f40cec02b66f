add_executable(chatter chatter.c)
target_link_libraries(chatter PRIVATE mpi)

foreach(topic specs injection output hangs)
  encore_python_test(faults_${topic} test_${topic}.py)
endforeach()
