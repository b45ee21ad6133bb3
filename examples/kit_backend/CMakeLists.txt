cmake_minimum_required(VERSION 3.25)
project(WalkingBackend LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS backend_kit)

gimbal_add_backend(walker FILES device.cpp expressions.cpp statements.cpp built_ins.cpp)
target_link_libraries(gimbal_backend_walker PRIVATE Gimbal::backend_kit)
