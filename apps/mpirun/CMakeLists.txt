find_package(CLI11 2.1 REQUIRED)

add_executable(mpirun main.cpp options.cpp)
target_link_libraries(mpirun PRIVATE encore_launcher CLI11::CLI11)
# The parser runs once, and optimizing CLI11 would take longer than building the rest of mpirun.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_custom_command(TARGET mpirun POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mpirun $<TARGET_FILE_DIR:mpirun>/mpiexec)
