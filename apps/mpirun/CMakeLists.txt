if(ENCORE_BRIEF AND ENCORE_SANITIZE STREQUAL "thread")
  add_executable(mpirun IMPORTED GLOBAL)
  set_target_properties(mpirun PROPERTIES IMPORTED_LOCATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpirun)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(COPY_FILE ${PROJECT_SOURCE_DIR}/build/bin/mpirun ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpirun)
  return()
endif()

find_package(CLI11 2.1 REQUIRED)

file(GLOB generator_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/bindings/generator/*.py ${PROJECT_SOURCE_DIR}/bindings/tables/*.table)
add_custom_command(
  OUTPUT call_names.hpp
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generator/call_names.py call_names.hpp
  DEPENDS ${generator_inputs}
  VERBATIM)
encore_generated(call_names call_names.hpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(mpirun_parts STATIC ${sources} call_names.hpp)
add_dependencies(mpirun_parts generated_call_names)
target_include_directories(mpirun_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mpirun_parts PUBLIC encore_launcher PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Jobs are run by encore_launcher. What is here parses and formats, and would take far longer to optimize than to run.
target_compile_options(mpirun_parts PUBLIC -O0)
set_target_properties(mpirun_parts PROPERTIES UNITY_BUILD ON)

add_executable(mpirun main.cpp)
target_link_libraries(mpirun PRIVATE mpirun_parts)
add_custom_command(TARGET mpirun POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mpirun $<TARGET_FILE_DIR:mpirun>/mpiexec)
