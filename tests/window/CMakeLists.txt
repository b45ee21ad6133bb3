find_package(glfw3 3.3 QUIET)
find_package(X11 QUIET)
if(NOT glfw3_FOUND OR NOT X11_FOUND)
  gimbal_report("window tests" "left out: they need GLFW and X11")
  return()
endif()

add_library(gimbal_test_window STATIC test_window.cpp)
target_include_directories(gimbal_test_window PUBLIC .)
target_link_libraries(gimbal_test_window PUBLIC gimbal_test_support glfw PRIVATE X11::X11)
gimbal_build_settings(gimbal_test_window)

gimbal_test(window SOURCES window_test.cpp LINK gimbal_test_window)
# Mesa 22's software Vulkan cannot show a picture on these screens. The swapchain's tests cover the way that it is drawn.
foreach(depth 16 30)
  add_test(NAME Windows.OnAScreenOf${depth}Bits COMMAND window_tests --gtest_filter=*ShowTheBytesOfBothFormats/opengl*)
  set_tests_properties(Windows.OnAScreenOf${depth}Bits PROPERTIES ENVIRONMENT GIMBAL_TEST_DEPTH=${depth} LABELS window
    SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endforeach()

find_program(XVFB_RUN xvfb-run)
if(XVFB_RUN AND TARGET gimbal AND TARGET Gimbal::link_bullet)
  foreach(renderer opengl vulkan)
    add_test(NAME Windows.DestroyedFromOutside/${renderer}
      COMMAND ${XVFB_RUN} -a ${CMAKE_CURRENT_SOURCE_DIR}/close_from_outside.sh $<TARGET_FILE:gimbal> ${renderer})
    set_tests_properties(Windows.DestroyedFromOutside/${renderer} PROPERTIES LABELS window RESOURCE_LOCK xvfb_run)
  endforeach()
endif()

# Tests that name an API stand with its back end.
file(GLOB backend_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hal/backends/*/tests/with_window.cmake)
foreach(file IN LISTS backend_tests)
  include(${file})
endforeach()
