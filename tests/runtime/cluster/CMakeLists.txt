foreach(topic agents losses)
  encore_python_test(cluster_${topic} test_${topic}.py)
endforeach()
encore_network_test(cluster_networks test_networks.py)
