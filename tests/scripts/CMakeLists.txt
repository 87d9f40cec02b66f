encore_python_test(scripts test_scripts.py)
