cmake_minimum_required(VERSION 3.25)
project(Mirror LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox)

add_executable(mirror main.cpp)
target_link_libraries(mirror PRIVATE Gimbal::sandbox)
gimbal_add_shaders(mirror FILES pool.frag)
