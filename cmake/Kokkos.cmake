# Defines Encore::kokkos, the Kokkos bridge, if there is a Kokkos. It serves both this tree and find_package(Encore).
# A Kokkos that the project has found already is used; otherwise the arguments are further places to look for one.
function(encore_define_kokkos_bridge)
  if(NOT TARGET Kokkos::kokkos)
    set(CMAKE_CXX_EXTENSIONS OFF)  # or Kokkos 3 forces this on the whole project
    find_package(Kokkos CONFIG QUIET HINTS ${ARGN})
  endif()
  if(NOT TARGET Kokkos::kokkos)
    return()
  endif()

  # The target of a Kokkos that was built inside Trilinos 13, as Debian's is, names the wrong folder of headers.
  get_target_property(folders Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
  if(Kokkos_PACKAGE_LIST AND EXISTS "${Kokkos_INCLUDE_DIRS}/Kokkos_Core.hpp" AND NOT EXISTS "${folders}/Kokkos_Core.hpp")
    get_filename_component(folders "${Kokkos_INCLUDE_DIRS}" ABSOLUTE)
    set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()

  add_library(Encore::kokkos INTERFACE IMPORTED)
  set_target_properties(Encore::kokkos PROPERTIES
    INTERFACE_LINK_LIBRARIES "Encore::mpi;Kokkos::kokkos"
    INTERFACE_COMPILE_FEATURES cxx_std_17)
endfunction()
