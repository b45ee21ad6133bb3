cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

# gimbal_add_shaders(TARGET FILES a.vert a.frag... [NAMESPACE ns] [INCLUDE_DIRECTORIES dirs...]
#                    [VARIANT name DEFINES A B=1...])
# Compiles each file into TARGET. "a.vert.hpp" declares `const gimbal::hal::Shader a_vert` in the namespace, by default
# `shaders`. Includes are searched for in INCLUDE_DIRECTORIES and then in the target's own include directories.
# A variant is the same file built again after those defines. It is "a_name.vert.hpp", and declares `a_name_vert`.
function(gimbal_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAMESPACE;VARIANT" "FILES;INCLUDE_DIRECTORIES;DEFINES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "Usage: gimbal_add_shaders(TARGET FILES files... [NAMESPACE ns] [INCLUDE_DIRECTORIES dirs...] "
      "[VARIANT name DEFINES A B=1...])")
  endif()
  if(NOT TARGET Gimbal::shader_tool)
    message(FATAL_ERROR "gimbal_add_shaders needs the shader tool. Install glslang and build Gimbal again.")
  endif()
  if(NOT arg_NAMESPACE)
    set(arg_NAMESPACE shaders)
  endif()
  if((DEFINED arg_DEFINES OR DEFINED arg_VARIANT) AND NOT "${arg_VARIANT}" MATCHES "^[A-Za-z0-9_]+$")
    message(FATAL_ERROR "gimbal_add_shaders: DEFINES needs a VARIANT, named with letters, digits and underscores.")
  endif()
  set(defines "")
  foreach(define IN LISTS arg_DEFINES)
    if(NOT define MATCHES "^([A-Za-z_][A-Za-z0-9_]*)(=([^\r\n\\]*))?$")
      message(FATAL_ERROR "gimbal_add_shaders: the define '${define}' is neither NAME nor NAME=VALUE on one line.")
    elseif(define MATCHES "^([^=]*)=(.*)")
      string(APPEND defines "#define ${CMAKE_MATCH_1} ${CMAKE_MATCH_2}\n")
    else()
      string(APPEND defines "#define ${define} 1\n")
    endif()
  endforeach()

  set(directories "")
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory NORMALIZE)
    list(APPEND directories "${directory}")
  endforeach()
  list(APPEND directories "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>>")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders")
  file(MAKE_DIRECTORY "${folder}")
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file FILENAME name)
    if(DEFINED arg_VARIANT)
      string(REGEX REPLACE "(\\.[^.]*)$" "_${arg_VARIANT}\\1" name "${name}")
      file(CONFIGURE OUTPUT "${folder}/${name}" CONTENT "@defines@#include \"@file@\"\n" @ONLY)
      set(file "${folder}/${name}")
    endif()
    get_property(names TARGET ${target} PROPERTY GIMBAL_SHADER_NAMES)
    if(name IN_LIST names)
      message(FATAL_ERROR "${target} has two shaders named ${name}. Rename one.")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY GIMBAL_SHADER_NAMES "${name}")
    add_custom_command(OUTPUT "${folder}/${name}.cpp" "${folder}/${name}.hpp"
      COMMAND Gimbal::shader_tool "${file}" "${folder}" ${arg_NAMESPACE} "${directories}"
      DEPENDS "${file}" Gimbal::shader_tool
      DEPFILE "${folder}/${name}.d"
      COMMENT "Compiling shader ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${folder}/${name}.cpp" "${folder}/${name}.hpp")
  endforeach()
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
