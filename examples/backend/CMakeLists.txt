cmake_minimum_required(VERSION 3.25)
project(SerialBackend LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS hal)

# The name here and the name in GIMBAL_BACKEND must agree.
gimbal_add_backend(serial FILES serial.cpp)
