# Each folder here is a project of its own. This one builds them all, against an installed Gimbal or, with
# -DGIMBAL_GIT=URL, against one that it fetches.
cmake_minimum_required(VERSION 3.25)
project(GimbalExamples LANGUAGES CXX)

if(GIMBAL_GIT)
  set(GIMBAL_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(Gimbal GIT_REPOSITORY ${GIMBAL_GIT} GIT_TAG ${GIMBAL_TAG} OVERRIDE_FIND_PACKAGE)
  FetchContent_MakeAvailable(Gimbal)
endif()

file(GLOB projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS projects)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
