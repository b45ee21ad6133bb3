cmake_minimum_required(VERSION 3.25)
project(ComputeOnly LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS compute)

add_executable(compute main.cpp)
target_link_libraries(compute PRIVATE Gimbal::compute)
gimbal_add_kernels(compute FILES fall.kernel)
