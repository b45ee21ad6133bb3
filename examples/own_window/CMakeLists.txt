cmake_minimum_required(VERSION 3.25)
project(OwnWindow LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS link_scene link_ode)
find_package(glfw3 REQUIRED)

add_executable(own_window main.cpp)
target_link_libraries(own_window PRIVATE Gimbal::link_scene Gimbal::link_ode glfw)
