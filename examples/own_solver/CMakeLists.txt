cmake_minimum_required(VERSION 3.25)
project(OwnSolver LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox particles link_coupling link_bullet)

add_executable(own_solver main.cpp)
target_link_libraries(own_solver PRIVATE Gimbal::sandbox Gimbal::particles Gimbal::link_coupling Gimbal::link_bullet)
gimbal_add_kernels(own_solver FILES slime.kernel stir.kernel)
