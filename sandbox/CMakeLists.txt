find_package(glfw3 3.3 CONFIG QUIET)
find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)
find_package(imgui CONFIG QUIET)
set(imgui imgui::imgui)
if(NOT TARGET imgui::imgui)
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    pkg_check_modules(imgui QUIET IMPORTED_TARGET imgui)
  endif()
  set(imgui PkgConfig::imgui)
endif()

foreach(needed ${imgui} CLI11::CLI11 nlohmann_json::nlohmann_json Gimbal::link_scene)
  if(NOT TARGET ${needed})
    gimbal_report(sandbox "left out (needs ${needed})")
    return()
  endif()
endforeach()

gimbal_library(sandbox PUBLIC Gimbal::link_scene PRIVATE ${imgui}
  $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> fmt::fmt)
if(TARGET glfw)
  target_link_libraries(gimbal_sandbox PRIVATE glfw)
else()
  set_source_files_properties(src/glfw_platform.cpp PROPERTIES COMPILE_DEFINITIONS GIMBAL_WITHOUT_GLFW)
  gimbal_report("sandbox's own window" "left out: GLFW was not found")
endif()
gimbal_add_shaders(gimbal_sandbox FILES shaders/gui.vert shaders/gui.frag NAMESPACE gimbal::sandbox::detail)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # A program with a Dear ImGui of its own must not be handed ours.
  target_link_options(gimbal_sandbox PRIVATE LINKER:--exclude-libs,ALL)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # These run once, and optimising their libraries' templates takes longer than the rest of the sandbox.
  set_source_files_properties(src/command_line.cpp src/report.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

find_file(GIMBAL_UI_FONT Roboto-Regular.ttf PATHS /usr/share/fonts /usr/local/share/fonts
  PATH_SUFFIXES truetype/roboto/unhinted/RobotoTTF google-roboto TTF
  DOC "The TrueType font that is built into the sandbox; without one it uses Dear ImGui's")
gimbal_embed(gimbal_sandbox gimbal::sandbox::detail embedded_font "${GIMBAL_UI_FONT}")
gimbal_report(sandbox built)
