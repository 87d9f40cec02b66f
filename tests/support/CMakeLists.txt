encore_python_test(settings test_settings.py)
