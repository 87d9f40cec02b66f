add_executable(chatter chatter.c)
target_link_libraries(chatter PRIVATE mpi)

foreach(topic specs injection output hangs nodes spares)
  encore_python_test(faults_${topic} test_${topic}.py)
endforeach()
encore_python_test(faults_storms test_storms.py TIMEOUT 3600 LABELS soak)
