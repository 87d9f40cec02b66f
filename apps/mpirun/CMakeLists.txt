find_package(CLI11 2.1 REQUIRED)

file(GLOB generator_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/bindings/generator/*.py ${PROJECT_SOURCE_DIR}/bindings/tables/*.table)
add_custom_command(
  OUTPUT call_names.hpp
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generator/call_names.py call_names.hpp
  DEPENDS ${generator_inputs}
  VERBATIM)

add_executable(mpirun main.cpp options.cpp call_names.hpp)
target_include_directories(mpirun PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mpirun PRIVATE encore_launcher CLI11::CLI11)
# The parser runs once, and optimizing CLI11 would take longer than building the rest of mpirun.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_custom_command(TARGET mpirun POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mpirun $<TARGET_FILE_DIR:mpirun>/mpiexec)
