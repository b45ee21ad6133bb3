gimbal_library(physics_link PUBLIC Gimbal::hal PRIVATE fmt::fmt)
# The vectors are header-only, so this links no renderer.
target_include_directories(gimbal_physics_link PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/render/include>)
install(FILES ${PROJECT_SOURCE_DIR}/render/include/gimbal/render/math.hpp
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gimbal/render)
