cmake_minimum_required(VERSION 3.25)
project(BulletDemo LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox link_bullet)

add_executable(bullet main.cpp)
target_link_libraries(bullet PRIVATE Gimbal::sandbox Gimbal::link_bullet)
