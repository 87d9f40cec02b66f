cmake_minimum_required(VERSION 3.25)
project(Encore VERSION 0.1.0 LANGUAGES C CXX)

option(ENCORE_BUILD_TESTS "Build the tests (needs GoogleTest)" OFF)
option(ENCORE_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(ENCORE_BRIEF "Leave out what is slowest to build with a sanitizer" OFF)
set(ENCORE_SANITIZE "" CACHE STRING "Value for -fsanitize=, for example address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Layer.cmake)
include(cmake/Kokkos.cmake)
include(cmake/Unity.cmake)

find_package(Threads REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(nlohmann_json 3.10 REQUIRED)
if(NOT ENCORE_BRIEF)
  encore_define_kokkos_bridge()
endif()
if(NOT TARGET Encore::kokkos AND NOT ENCORE_BRIEF)
  message(STATUS "No Kokkos was found (see Kokkos_ROOT), so the programs that use it are left out")
endif()

# In dependency order: a folder may use only those before it.
foreach(folder support transport runtime mpi serialize stages bindings kokkos_bridge apps)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(ENCORE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
