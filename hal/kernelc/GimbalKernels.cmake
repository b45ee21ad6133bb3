# What lets a C++ compiler vectorise kernels. None of these reorders arithmetic or assumes that values are finite.
set(GIMBAL_HOST_KERNEL_OPTIONS
  "$<$<AND:$<CXX_COMPILER_ID:GNU,Clang,AppleClang>,$<NOT:$<CONFIG:Debug>>>:-O3$<SEMICOLON>-fno-math-errno$<SEMICOLON>-fno-trapping-math$<SEMICOLON>-ffp-contract=fast>"
  CACHE INTERNAL "Compiler options for the host entries of kernels")

# gimbal_add_kernels(target FILES a.kernel... [INCLUDE_DIRECTORIES dirs...])
# Compiles the files into the target, whose sources may then include "a.kernel.hpp".
function(gimbal_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;INCLUDE_DIRECTORIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "Usage: gimbal_add_kernels(target FILES a.kernel... [INCLUDE_DIRECTORIES dirs...])")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels)
  file(MAKE_DIRECTORY ${folder})
  target_include_directories(${target} PRIVATE ${folder})
  set(includes)
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory NORMALIZE)
    list(APPEND includes ${directory})
  endforeach()
  list(APPEND includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")

  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file FILENAME name)
    set(stem ${folder}/${name})
    # A debugger needs whole paths. Relative ones make the output the same wherever the project lies.
    add_custom_command(OUTPUT ${stem}.cpp ${stem}.hpp
      COMMAND Gimbal::kernelc ${file} ${stem} "$<IF:$<CONFIG:Debug>,-,${CMAKE_SOURCE_DIR}>" "${includes}"
      DEPENDS ${file} Gimbal::kernelc DEPFILE ${stem}.d
      COMMENT "Translating ${name}" COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${stem}.cpp ${stem}.hpp)
    # kernelc has checked the code, and the compiler's warnings would be about what it added.
    set_source_files_properties(${stem}.cpp TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
      COMPILE_OPTIONS "${GIMBAL_HOST_KERNEL_OPTIONS};$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>")
    if(TARGET gimbal_kernel_list)
      set_property(TARGET gimbal_kernel_list APPEND PROPERTY LINES "${file};${includes}\n")
    endif()
  endforeach()
endfunction()
