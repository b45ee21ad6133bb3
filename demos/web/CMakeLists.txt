# The web site: a gallery, and one page that runs any of the demos.
find_package(Python3 REQUIRED)
set(site ${PROJECT_BINARY_DIR}/site)

add_executable(demos main.cpp)
target_link_libraries(demos PRIVATE gimbal_demos)
gimbal_build_settings(demos)
gimbal_add_web_page(demos PAGE demo.html FOLDER ${site})

add_custom_command(OUTPUT ${site}/index.html
  COMMAND Python3::Interpreter make_gallery.py ${PROJECT_SOURCE_DIR} ${site} "$<TARGET_PROPERTY:gimbal_demos,SOURCES>"
  DEPENDS make_gallery.py gallery.html $<TARGET_OBJECTS:gimbal_demos>
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(gimbal_gallery ALL DEPENDS ${site}/index.html)

# All of Fashion-MNIST would be ten times the rest of the download.
set(data /usr/share/datasets/fashion-mnist)
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/shorten_data.py ${data} data
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
file(GLOB files ${CMAKE_CURRENT_BINARY_DIR}/data/*)
gimbal_add_web_files(demos FILES ${files} AT ${data} DEMO classify)

# `gimbal conformance` as a page, for the tests and for trying a browser. It is not part of the site.
add_executable(gimbal_conformance_page EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/cli/main.cpp
  ${PROJECT_SOURCE_DIR}/cli/hal_commands.cpp)
target_link_libraries(gimbal_conformance_page PRIVATE Gimbal::conformance fmt::fmt)
target_compile_definitions(gimbal_conformance_page PRIVATE GIMBAL_VERSION="${PROJECT_VERSION}")
gimbal_build_settings(gimbal_conformance_page)
gimbal_add_web_page(gimbal_conformance_page FOLDER ${PROJECT_BINARY_DIR}/conformance ARGUMENTS conformance --backend webgpu)
