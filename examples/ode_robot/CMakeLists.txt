cmake_minimum_required(VERSION 3.25)
project(OdeRobot LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS ml sandbox link_ode)

add_executable(ode_robot main.cpp)
target_link_libraries(ode_robot PRIVATE Gimbal::ml Gimbal::sandbox Gimbal::link_ode)
