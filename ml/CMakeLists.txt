find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)

gimbal_library(ml PUBLIC Gimbal::compute PRIVATE fmt::fmt ZLIB::ZLIB
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/*.kernel)
gimbal_add_kernels(gimbal_ml FILES ${kernels})
set_source_files_properties(src/predictor.cpp PROPERTIES COMPILE_OPTIONS "${GIMBAL_HOST_KERNEL_OPTIONS}")
