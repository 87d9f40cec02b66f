add_executable(mistaken mistaken.c)
target_link_libraries(mistaken PRIVATE mpi)

foreach(topic mistakes scenarios verdicts reports examples nodes)
  encore_python_test(suite_${topic} test_${topic}.py)
endforeach()
