gimbal_library(conformance PUBLIC Gimbal::hal PRIVATE fmt::fmt)

file(GLOB kernels CONFIGURE_DEPENDS src/*.kernel)
gimbal_add_kernels(gimbal_conformance FILES ${kernels})

# Cases in a back end's own language name its API, so they stand with the back ends.
file(GLOB native_cases CONFIGURE_DEPENDS ../backends/common/*_conformance.cpp)
target_sources(gimbal_conformance PRIVATE ${native_cases})

file(GLOB shaders CONFIGURE_DEPENDS src/*.vert src/*.frag src/shaders/*.vert src/shaders/*.frag)
if(TARGET Gimbal::shader_tool)
  gimbal_add_shaders(gimbal_conformance FILES ${shaders})
else()
  file(GLOB drawing_cases src/graphics*.cpp src/sharing*.cpp)
  set_source_files_properties(${drawing_cases} PROPERTIES HEADER_FILE_ONLY ON)
endif()

if(NOT BUILD_SHARED_LIBS)
  # Cases register themselves, so a linker would leave their objects in the archive. This makes them one with `run`.
  set_target_properties(gimbal_conformance PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # The cases take the optimiser longer than it saves.
  target_compile_options(gimbal_conformance PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
