encore_network_test(nodes_losses test_losses.py)
encore_network_test(nodes_matrix test_matrix.py TIMEOUT 3600 LABELS soak CONFIGURATIONS soak)
encore_network_test(nodes_storms test_storms.py TIMEOUT 3600 LABELS soak CONFIGURATIONS soak)
encore_network_test(nodes_suite test_suite.py TIMEOUT 3600 LABELS soak CONFIGURATIONS soak)
