# encore_layer(NAME [LTO] [USES target...]) makes the static library encore_NAME from every .cpp file below the
# current folder. LTO is for layers on the path of a message, which must inline across files.
function(encore_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "LTO" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(encore_${name} STATIC ${sources})
  target_include_directories(encore_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(encore_${name} PUBLIC ${layer_USES})
  target_compile_options(encore_${name} PRIVATE -fno-plt -ffunction-sections -fdata-sections)
  set_target_properties(encore_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(layer_LTO)
    set_target_properties(encore_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${ENCORE_LTO})
  endif()
endfunction()

# encore_generated(NAME FILE) makes the target generated_NAME for a custom command's output. Without it the command would
# wait for all the libraries that its user links. The target `generated` makes all of them.
add_custom_target(generated)
function(encore_generated name file)
  add_custom_target(generated_${name} DEPENDS ${file})
  add_dependencies(generated generated_${name})
endfunction()
