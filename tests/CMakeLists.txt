find_package(GTest QUIET)
if(NOT GTest_FOUND)
  gimbal_report(tests "left out: GoogleTest was not found")
  return()
endif()
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

add_library(gimbal_test_support STATIC support/support.cpp support/trace_file.cpp)
target_include_directories(gimbal_test_support PUBLIC support)
target_link_libraries(gimbal_test_support PUBLIC Gimbal::hal GTest::gtest_main PRIVATE nlohmann_json::nlohmann_json)
gimbal_build_settings(gimbal_test_support)

add_library(gimbal_allocation_counter STATIC support/allocations.cpp)
gimbal_build_settings(gimbal_allocation_counter)

if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  add_library(keep_loaded MODULE support/keep_loaded.cpp)
  target_compile_options(keep_loaded PRIVATE -fno-sanitize=all)
  target_link_options(keep_loaded PRIVATE -fno-sanitize=all)
endif()

# gimbal_test(NAME [SOURCES files...] [LINK deps...])
# Makes build/bin/NAME_tests, by default from every .cpp in the folder.
function(gimbal_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE gimbal_test_support ${arg_LINK})
  add_dependencies(${name}_tests gimbal_backends)
  gimbal_build_settings(${name}_tests)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Assertion macros take the optimiser longer than it saves.
    target_compile_options(${name}_tests PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Debug>:-O0>)
  endif()
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

# Tests that name an API stand with its back end.
foreach(backend common cuda opencl vulkan webgpu)
  add_subdirectory(${PROJECT_SOURCE_DIR}/hal/backends/${backend}/tests ${backend})
endforeach()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
