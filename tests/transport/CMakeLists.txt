add_subdirectory(control)
encore_test(shm_test SOURCES shm/endpoint_test.cpp USES encore_transport)
add_subdirectory(ofi)
