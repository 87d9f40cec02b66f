# The main program of tests that run as MPI jobs, once for each binary interface.
foreach(library mpi mpi_abi)
  add_library(harness_${library} STATIC mpi_main.cpp mpi_test.cpp)
  target_include_directories(harness_${library} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(harness_${library} PRIVATE -O2)  # the tests spend most of their time making data here
  target_link_libraries(harness_${library} PUBLIC ${library} GTest::gtest Threads::Threads)
endforeach()

# encore_mpi_test(NAME SOURCES file... RANKS count... [THREADED_RANKS count...] [COSTLY_RANKS count...]
# [LIBRARY mpi|mpi_abi]) is a GoogleTest program that runs under mpirun at each rank count. THREADED_RANKS run it under
# MPI_THREAD_MULTIPLE. COSTLY_RANKS are left out under sanitizers, where they take minutes.
function(encore_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "LIBRARY" "SOURCES;RANKS;THREADED_RANKS;COSTLY_RANKS")
  if(NOT test_LIBRARY)
    set(test_LIBRARY mpi)
  endif()
  if(NOT ENCORE_SANITIZE)
    list(APPEND test_RANKS ${test_COSTLY_RANKS})
  endif()
  add_executable(${name} ${test_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE harness_${test_LIBRARY})
  foreach(ranks ${test_RANKS})
    add_test(NAME ${name}.${ranks} COMMAND mpirun -n ${ranks} $<TARGET_FILE:${name}>)
    set_tests_properties(${name}.${ranks} PROPERTIES TIMEOUT 180)
  endforeach()
  foreach(ranks ${test_THREADED_RANKS})
    add_test(NAME ${name}.threaded.${ranks} COMMAND mpirun -n ${ranks} $<TARGET_FILE:${name}> --thread-multiple)
    set_tests_properties(${name}.threaded.${ranks} PROPERTIES TIMEOUT 180)
  endforeach()
endfunction()

# encore_network_test(NAME FILE ...) is an encore_python_test that uses network.py, and is skipped without root.
function(encore_network_test name)
  encore_python_test(${ARGV})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\nOK \\(skipped=")
endfunction()

encore_network_test(harness_network test_network.py LABELS soak CONFIGURATIONS soak)
