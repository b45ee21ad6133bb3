gimbal_library(conformance PUBLIC Gimbal::hal PRIVATE fmt::fmt)

file(GLOB kernels CONFIGURE_DEPENDS src/*.kernel)
if(kernels)
  gimbal_add_kernels(gimbal_conformance FILES ${kernels})
endif()

# Cases in a back end's own language name its API, so they stand with the back ends.
file(GLOB native_cases CONFIGURE_DEPENDS ../backends/common/*_conformance.cpp)
target_sources(gimbal_conformance PRIVATE ${native_cases})

file(GLOB shaders CONFIGURE_DEPENDS src/*.vert src/*.frag src/shaders/*.vert src/shaders/*.frag)
if(TARGET Gimbal::shader_tool AND shaders)
  gimbal_add_shaders(gimbal_conformance FILES ${shaders})
else()
  file(GLOB drawing_cases src/graphics*.cpp src/sharing*.cpp)
  set_source_files_properties(${drawing_cases} PROPERTIES HEADER_FILE_ONLY ON)
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # The cases take the optimiser longer than it saves.
  file(GLOB cases src/*.cpp)
  set_source_files_properties(${cases} ${native_cases} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
