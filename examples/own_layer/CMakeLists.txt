cmake_minimum_required(VERSION 3.25)
project(OwnLayer LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS ml)

add_executable(own_layer main.cpp)
target_link_libraries(own_layer PRIVATE Gimbal::ml)
