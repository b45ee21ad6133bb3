# Builds the code of a release, which lies unchanged in RELEASED, against the Gimbal that is installed.
cmake_minimum_required(VERSION 3.25)
project(ReleasedCode LANGUAGES CXX)

add_subdirectory(${RELEASED}/examples examples)

# The demos, less the one that needs Jolt.
find_package(Gimbal REQUIRED COMPONENTS sandbox ml link_coupling link_bullet link_ode)
find_package(fmt REQUIRED)
set(GIMBAL_WERROR OFF)
include(${RELEASED}/cmake/Targets.cmake)
file(GLOB_RECURSE demos ${RELEASED}/demos/*.cpp)
list(FILTER demos EXCLUDE REGEX "jolt_[a-z]+\\.cpp$")
file(CONFIGURE OUTPUT main.cpp CONTENT [[
  #include <gimbal/sandbox/sandbox.hpp>
  int main(int argc, char** argv) { return gimbal::sandbox::run(argc, argv); }
]])
add_executable(demos main.cpp ${demos})
target_link_libraries(demos Gimbal::sandbox Gimbal::ml Gimbal::link_bullet Gimbal::link_ode
  Gimbal::link_coupling fmt::fmt)
gimbal_add_kernels(demos FILES ${RELEASED}/demos/fountain.kernel)
foreach(name cartpole walker)
  gimbal_embed(demos gimbal::demos ${name}_policy ${RELEASED}/demos/policies/${name}.safetensors)
endforeach()

# Every kernel is translated, and checked as a shader. Those of the libraries include the release's own files.
file(GLOB_RECURSE kernels ${RELEASED}/*.kernel)
set(includes compute/include particles/include tests/kernelc/include)
list(TRANSFORM includes PREPEND ${RELEASED}/)
foreach(kernel IN LISTS kernels)
  string(MAKE_C_IDENTIFIER ${kernel} name)
  add_custom_command(OUTPUT ${name}.cpp COMMAND Gimbal::kernelc ${kernel} ${name} - ${includes} VERBATIM)
  list(APPEND translated ${name}.cpp)
endforeach()
add_custom_target(kernels ALL DEPENDS ${translated})

# Two modules as the release built them, from its own headers. One runs host entries, and one reads neutral text.
find_package(OpenCL REQUIRED)
add_subdirectory(${RELEASED}/hal/backends/common common)
file(GLOB opencl ${RELEASED}/hal/backends/opencl/*.cpp)
gimbal_add_backend(opencl FILES ${opencl})
target_link_libraries(gimbal_backend_opencl PRIVATE gimbal_backend_common OpenCL::OpenCL fmt::fmt)
gimbal_add_backend(released_serial FILES ${RELEASED}/examples/backend/serial.cpp)
set_target_properties(gimbal_backend_released_serial PROPERTIES OUTPUT_NAME gimbal_backend_serial)
foreach(name common opencl released_serial)
  target_include_directories(gimbal_backend_${name} BEFORE PRIVATE ${RELEASED}/hal/include)
endforeach()
