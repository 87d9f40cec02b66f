encore_python_test(scripts test_scripts.py)
encore_python_test(scripts_demo test_demo.py)
