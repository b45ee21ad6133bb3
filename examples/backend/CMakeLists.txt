cmake_minimum_required(VERSION 3.25)
project(SerialBackend LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS hal)

# The file's name and the name in GIMBAL_BACKEND must agree.
add_library(gimbal_backend_serial MODULE serial.cpp)
set_target_properties(gimbal_backend_serial PROPERTIES PREFIX "")
target_link_libraries(gimbal_backend_serial PRIVATE Gimbal::hal)
