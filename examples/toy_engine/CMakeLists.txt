cmake_minimum_required(VERSION 3.25)
project(ToyEngine LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox)

add_executable(toy_engine main.cpp)
target_link_libraries(toy_engine PRIVATE Gimbal::sandbox)
