find_package(glfw3 3.3 CONFIG QUIET)
find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)

set(GIMBAL_IMGUI_SOURCE_DIR "" CACHE PATH "Dear ImGui's sources, for a system that has no package of it")
if(GIMBAL_IMGUI_SOURCE_DIR)
  file(GLOB imgui_sources ${GIMBAL_IMGUI_SOURCE_DIR}/imgui*.cpp)
  list(FILTER imgui_sources EXCLUDE REGEX "_demo\\.cpp$")
  add_library(gimbal_imgui STATIC ${imgui_sources})
  target_include_directories(gimbal_imgui SYSTEM PUBLIC ${GIMBAL_IMGUI_SOURCE_DIR})
  set_target_properties(gimbal_imgui PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_compile_options(gimbal_imgui PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>)
  set(imgui gimbal_imgui)
else()
  find_package(imgui CONFIG QUIET)
  set(imgui imgui::imgui)
endif()
if(NOT TARGET ${imgui})
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    pkg_check_modules(imgui QUIET IMPORTED_TARGET imgui)
  endif()
  set(imgui PkgConfig::imgui)
endif()

foreach(needed ${imgui} CLI11::CLI11 nlohmann_json::nlohmann_json Gimbal::link_scene)
  if(NOT TARGET ${needed})
    gimbal_report(sandbox "left out: it needs ${needed}")
    return()
  endif()
endforeach()

# For a program in this build that includes <gimbal/sandbox/imgui.hpp>.
add_library(gimbal_sandbox_imgui INTERFACE)
add_library(Gimbal::imgui ALIAS gimbal_sandbox_imgui)
target_link_libraries(gimbal_sandbox_imgui INTERFACE ${imgui})

gimbal_library(sandbox PUBLIC Gimbal::link_scene PRIVATE ${imgui}
  $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> fmt::fmt)
gimbal_compile_alone(src/platform/native_window.cpp)
# The debugger is built on the private parts of the link and its recordings.
target_include_directories(gimbal_sandbox PRIVATE ../physics_link/src ../physics_link/scene/src)
if(TARGET glfw)
  target_link_libraries(gimbal_sandbox PRIVATE glfw)
else()
  set_source_files_properties(src/platform/glfw_platform.cpp src/platform/native_window.cpp PROPERTIES COMPILE_DEFINITIONS GIMBAL_WITHOUT_GLFW)
  if(NOT EMSCRIPTEN)
    gimbal_report("sandbox's own window" "left out: GLFW was not found")
  endif()
endif()
gimbal_add_shaders(gimbal_sandbox FILES shaders/gui.vert shaders/gui.frag NAMESPACE gimbal::sandbox::detail)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # A program with a Dear ImGui of its own must not be handed ours.
  target_link_options(gimbal_sandbox PRIVATE LINKER:--exclude-libs,ALL)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # These run once, and optimising their libraries' templates takes longer than the rest of the sandbox.
  set_source_files_properties(src/shell/command_line.cpp src/shell/preferences.cpp src/shell/report.cpp
    PROPERTIES COMPILE_OPTIONS -O0)
endif()

find_file(GIMBAL_UI_FONT NAMES Roboto-Regular.ttf Roboto-Medium.ttf
  PATHS /usr/share/fonts /usr/local/share/fonts ${GIMBAL_IMGUI_SOURCE_DIR}/misc/fonts
  PATH_SUFFIXES truetype/roboto/unhinted/RobotoTTF google-roboto TTF
  DOC "The TrueType font that is built into the sandbox; without one it uses Dear ImGui's")
gimbal_embed(gimbal_sandbox gimbal::sandbox::detail embedded_font "${GIMBAL_UI_FONT}")
include(web/GimbalWeb.cmake)
install(DIRECTORY web DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Gimbal COMPONENT sandbox)
gimbal_report(sandbox built)
