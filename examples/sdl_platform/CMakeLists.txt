cmake_minimum_required(VERSION 3.25)
project(SdlPlatform LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox)
find_package(SDL2 REQUIRED CONFIG)

add_executable(sdl_platform main.cpp sdl_window.cpp)
target_link_libraries(sdl_platform PRIVATE Gimbal::sandbox SDL2::SDL2)
