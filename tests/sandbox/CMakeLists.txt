if(TARGET Gimbal::sandbox)
  find_package(nlohmann_json REQUIRED)
  # For tests/demos too.
  add_library(gimbal_sandbox_test_support STATIC support/program.cpp)
  target_include_directories(gimbal_sandbox_test_support PUBLIC support)
  target_link_libraries(gimbal_sandbox_test_support PUBLIC gimbal_test_support Gimbal::sandbox
    PRIVATE nlohmann_json::nlohmann_json)
  target_compile_options(gimbal_sandbox_test_support PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
  gimbal_build_settings(gimbal_sandbox_test_support)

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  find_package(glfw3 3.3 CONFIG QUIET)
  if(NOT glfw3_FOUND)
    list(FILTER sources EXCLUDE REGEX "/window_test\\.cpp$")
  endif()
  gimbal_test(sandbox SOURCES ${sources} LINK gimbal_sandbox_test_support gimbal_allocation_counter Gimbal::imgui)
  target_include_directories(sandbox_tests PRIVATE ${PROJECT_SOURCE_DIR}/sandbox/src
    ${PROJECT_SOURCE_DIR}/physics_link/scene/src)
endif()
