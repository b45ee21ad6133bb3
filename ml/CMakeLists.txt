find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 CONFIG QUIET)

gimbal_library(ml PUBLIC Gimbal::compute PRIVATE fmt::fmt ZLIB::ZLIB Threads::Threads
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(TARGET CLI11::CLI11)
  target_link_libraries(gimbal_ml PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
else()
  set_source_files_properties(src/rl/run.cpp PROPERTIES HEADER_FILE_ONLY ON)
  gimbal_report("rl::run" "left out: CLI11 was not found")
endif()

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/*.kernel)
gimbal_add_kernels(gimbal_ml FILES ${kernels})
set_source_files_properties(src/layers/activations.cpp src/layers/linear.cpp src/layers/row_layers.cpp PROPERTIES COMPILE_OPTIONS "${GIMBAL_HOST_KERNEL_OPTIONS}")
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Flags and JSON take the optimiser longer than it saves.
  set_source_files_properties(src/rl/run.cpp src/rl/report.cpp src/rl/log.cpp src/rl/curves.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
