encore_python_test(settings test_settings.py)
encore_test(support_test SOURCES headroom_test.cpp USES encore_support)
