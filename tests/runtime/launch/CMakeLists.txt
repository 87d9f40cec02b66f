add_executable(launch_plan launch_plan.cpp)
target_link_libraries(launch_plan PRIVATE mpirun_parts)

encore_python_test(launch_hosts test_hosts.py)
encore_network_test(launch_starters test_starters.py)
