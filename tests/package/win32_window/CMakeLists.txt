# For scripts/cross.
cmake_minimum_required(VERSION 3.25)
project(Win32Window LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS render)

add_executable(win32_window main.cpp)
target_link_libraries(win32_window PRIVATE Gimbal::render)
