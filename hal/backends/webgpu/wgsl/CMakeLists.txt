# The kernel compiler's emitter for WGSL. It needs no library of WebGPU's.
add_library(gimbal_wgsl STATIC analysis.cpp expressions.cpp memory.cpp program.cpp statements.cpp)
gimbal_embed_folder(gimbal_wgsl gimbal::wgsl::prelude preludes)
target_include_directories(gimbal_wgsl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(gimbal_wgsl PUBLIC Gimbal::backend_kit PRIVATE fmt::fmt $<BUILD_INTERFACE:gimbal_headers>)
set_target_properties(gimbal_wgsl PROPERTIES CXX_VISIBILITY_PRESET hidden)
gimbal_build_settings(gimbal_wgsl)
