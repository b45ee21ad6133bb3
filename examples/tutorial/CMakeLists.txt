cmake_minimum_required(VERSION 3.25)
project(Tutorial LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox ml)

add_executable(tutorial main.cpp)
target_link_libraries(tutorial PRIVATE Gimbal::sandbox)

target_sources(tutorial PRIVATE rain.cpp)

target_sources(tutorial PRIVATE snow.cpp)
gimbal_add_kernels(tutorial FILES snow.kernel)

target_sources(tutorial PRIVATE home.cpp)
target_link_libraries(tutorial PRIVATE Gimbal::ml)
add_executable(train train.cpp)
target_link_libraries(train PRIVATE Gimbal::ml)

gimbal_add_web_page(tutorial)
