encore_python_test(settings test_settings.py)
encore_test(support_test SOURCES bulk_copy_test.cpp headroom_test.cpp user_text_test.cpp USES encore_support)
