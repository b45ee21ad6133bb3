# One source, as a program and as a web page:
#   cmake -B build && cmake --build build            makes build/web_page
#   cmake --preset web && cmake --build build/web    makes the page in build/web/site, for any static host
# The preset needs GIMBAL_WEB_TOOLCHAIN, which Gimbal's `./run web build` prints.
cmake_minimum_required(VERSION 3.25)
project(WebPage LANGUAGES CXX)

find_package(Gimbal REQUIRED COMPONENTS sandbox link_bullet)

add_executable(web_page ../bullet/main.cpp)
target_link_libraries(web_page PRIVATE Gimbal::sandbox Gimbal::link_bullet)
gimbal_add_web_page(web_page)
