# libFuzzer programs, which only the preset "fuzz" builds. scripts/fuzz runs them.
if(GIMBAL_FUZZ)
  add_custom_target(fuzzers)
  foreach(name kernelc idx safetensors)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    gimbal_build_settings(fuzz_${name})
    add_dependencies(fuzzers fuzz_${name})
  endforeach()
  target_link_libraries(fuzz_kernelc PRIVATE gimbal_kernelc_parts)
  target_include_directories(fuzz_kernelc PRIVATE ../kernelc)

  # Only the readers, since instrumenting all the kernels that Gimbal::ml links takes many minutes.
  set(readers support/src/console.cpp support/src/files.cpp support/src/system/posix.cpp ml/src/architecture.cpp ml/src/idx.cpp
    ml/src/model_file.cpp ml/src/predictor.cpp ml/src/tensors.cpp)
  list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/)
  find_package(ZLIB REQUIRED)
  add_library(fuzzed_readers STATIC ${readers})
  target_include_directories(fuzzed_readers PUBLIC $<TARGET_PROPERTY:Gimbal::ml,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(fuzzed_readers PRIVATE gimbal_headers fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB ${CMAKE_DL_LIBS})
  target_link_libraries(fuzz_idx PRIVATE fuzzed_readers)
  target_link_libraries(fuzz_safetensors PRIVATE fuzzed_readers)
endif()
