add_executable(encore archive.cpp extract.cpp inspect.cpp main.cpp verify.cpp)
target_link_libraries(encore PRIVATE encore_launcher nlohmann_json::nlohmann_json)
# Optimizing the JSON library would take longer than the tool ever runs.
set_source_files_properties(inspect.cpp PROPERTIES COMPILE_OPTIONS -O0)
