# gimbal_add_backend(NAME FILES sources...)
# Makes the module gimbal_backend_NAME, from sources that declare GIMBAL_BACKEND(NAME, ...).
function(gimbal_add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" FILES)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES OR NOT name MATCHES "^[a-z0-9_]+$")
    message(FATAL_ERROR "Usage: gimbal_add_backend(lower_case_name FILES sources...)")
  endif()
  add_library(gimbal_backend_${name} MODULE ${arg_FILES})
  # Hidden, so that the loader never swaps the module's inline functions for those of a later Gimbal.
  set_target_properties(gimbal_backend_${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden C_VISIBILITY_PRESET hidden)
  target_link_libraries(gimbal_backend_${name} PRIVATE Gimbal::hal)
endfunction()
