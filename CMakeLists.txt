cmake_minimum_required(VERSION 3.25)
project(Gimbal VERSION 0.1.0 DESCRIPTION "One small layer over the graphics and compute APIs" LANGUAGES C CXX)

option(GIMBAL_PROGRAM "Build the gimbal program, with its demos and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GIMBAL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GIMBAL_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

gimbal_add_folders(hal compute ml particles render physics_link sandbox)
if(GIMBAL_PROGRAM)
  gimbal_add_folders(demos bench cli)
endif()
if(GIMBAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Package.cmake)
gimbal_print_summary()
