encore_test(control_test SOURCES channel_test.cpp USES encore_transport)
