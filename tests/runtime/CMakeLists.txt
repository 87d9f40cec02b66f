file(GLOB sources CONFIGURE_DEPENDS *_test.cpp redundancy/*.cpp cluster/*.cpp)
encore_test(runtime_test SOURCES ${sources} USES encore_launcher)
add_subdirectory(launch)
add_subdirectory(cluster)
