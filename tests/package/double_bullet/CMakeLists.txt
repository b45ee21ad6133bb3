# For configuring.sh, which names the libraries of a Bullet in double precision.
cmake_minimum_required(VERSION 3.25)
project(DoubleBullet LANGUAGES CXX)

set(GIMBAL_BACKENDS cpu CACHE STRING "")
add_subdirectory(${GIMBAL_SOURCE} gimbal)
add_executable(fall fall.cpp)
target_link_libraries(fall PRIVATE Gimbal::link_bullet)
