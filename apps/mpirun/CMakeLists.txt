find_package(CLI11 2.1 REQUIRED)

file(GLOB generator_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/bindings/generator/*.py ${PROJECT_SOURCE_DIR}/bindings/tables/*.table)
add_custom_command(
  OUTPUT call_names.hpp
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generator/call_names.py call_names.hpp
  DEPENDS ${generator_inputs}
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(mpirun ${sources} call_names.hpp)
target_include_directories(mpirun PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mpirun PRIVATE encore_launcher CLI11::CLI11 nlohmann_json::nlohmann_json)
# Jobs are run by encore_launcher. What is here parses and formats, and would take far longer to optimize than to run.
target_compile_options(mpirun PRIVATE -O0)
set_target_properties(mpirun PROPERTIES UNITY_BUILD ON)
add_custom_command(TARGET mpirun POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mpirun $<TARGET_FILE_DIR:mpirun>/mpiexec)
