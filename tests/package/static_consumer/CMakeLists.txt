# For examples.sh, which copies this folder beside examples/.
cmake_minimum_required(VERSION 3.25)
project(StaticConsumer LANGUAGES CXX)

add_subdirectory(../examples/compute compute)
add_subdirectory(../examples/mirror mirror)

find_package(Gimbal REQUIRED COMPONENTS conformance)
add_executable(conform conform.cpp)
target_link_libraries(conform PRIVATE Gimbal::conformance)
