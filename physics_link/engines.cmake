# Finds the physics engines, as the imported targets Gimbal::bullet_sdk, Gimbal::ode_sdk, Gimbal::newton_sdk,
# Gimbal::mujoco_sdk and Jolt::Jolt. It stands alone so that an installed package can include it too.

# Bullet's headers do not say which precision its libraries have, and the wrong one corrupts memory. The names of its
# functions do, so this sets `result` to the type that links: float, double or nothing.
function(_gimbal_find_bullet_scalar result)
  set(${result} "" PARENT_SCOPE)
  set(definition "")
  foreach(scalar float double)
    if(scalar STREQUAL double)
      set(definition -DBT_USE_DOUBLE_PRECISION)
    endif()
    try_compile(links SOURCE_FROM_CONTENT precision.cpp [[
        #include <BulletCollision/CollisionShapes/btCapsuleShape.h>
        int main() { return btCapsuleShape(1, 1).getUpAxis(); }
      ]] NO_CACHE CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${BULLET_INCLUDE_DIRS}" COMPILE_DEFINITIONS ${definition}
      LINK_LIBRARIES ${ARGN})
    if(links)
      set(${result} ${scalar} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

find_package(Bullet MODULE QUIET)
set(gimbal_bullet_problem "Bullet was not found (libbullet-dev)")
if(BULLET_FOUND AND NOT TARGET Gimbal::bullet_sdk)
  set(gimbal_bullet_libraries "")
  foreach(gimbal_part SOFTBODY DYNAMICS COLLISION MATH)
    # MSVC cannot mix debug and release libraries.
    if(BULLET_${gimbal_part}_LIBRARY_DEBUG)
      list(APPEND gimbal_bullet_libraries
        "$<IF:$<CONFIG:Debug>,${BULLET_${gimbal_part}_LIBRARY_DEBUG},${BULLET_${gimbal_part}_LIBRARY}>")
    else()
      list(APPEND gimbal_bullet_libraries ${BULLET_${gimbal_part}_LIBRARY})
    endif()
  endforeach()

  if(NOT gimbal_bullet_scalar OR NOT gimbal_bullet_probed STREQUAL gimbal_bullet_libraries)
    _gimbal_find_bullet_scalar(gimbal_found_scalar ${gimbal_bullet_libraries})
    set(gimbal_bullet_scalar "${gimbal_found_scalar}" CACHE INTERNAL "Bullet's btScalar")
    set(gimbal_bullet_probed "${gimbal_bullet_libraries}" CACHE INTERNAL "The libraries that it is of")
  endif()

  set(gimbal_bullet_problem "${BULLET_COLLISION_LIBRARY} links in neither single nor double precision")
  if(gimbal_bullet_scalar)
    add_library(Gimbal::bullet_sdk INTERFACE IMPORTED GLOBAL)
    target_include_directories(Gimbal::bullet_sdk INTERFACE ${BULLET_INCLUDE_DIRS})
    target_link_libraries(Gimbal::bullet_sdk INTERFACE ${gimbal_bullet_libraries})
    target_compile_definitions(Gimbal::bullet_sdk INTERFACE
      $<$<STREQUAL:${gimbal_bullet_scalar},double>:BT_USE_DOUBLE_PRECISION>)
  endif()
endif()

find_path(ODE_INCLUDE_DIR ode/ode.h)
find_library(ODE_LIBRARY NAMES ode ode_double ode_single)
if(ODE_INCLUDE_DIR AND ODE_LIBRARY AND NOT TARGET Gimbal::ode_sdk)
  add_library(Gimbal::ode_sdk INTERFACE IMPORTED GLOBAL)
  target_include_directories(Gimbal::ode_sdk INTERFACE ${ODE_INCLUDE_DIR})
  target_link_libraries(Gimbal::ode_sdk INTERFACE ${ODE_LIBRARY})
endif()

# MuJoCo's own CMake package asks for OpenGL, which its physics does not need.
find_path(MUJOCO_INCLUDE_DIR mujoco/mjspecmacro.h)  # A header that older versions lack.
find_library(MUJOCO_LIBRARY mujoco)
if(MUJOCO_INCLUDE_DIR AND MUJOCO_LIBRARY AND NOT TARGET Gimbal::mujoco_sdk)
  add_library(Gimbal::mujoco_sdk INTERFACE IMPORTED GLOBAL)
  target_include_directories(Gimbal::mujoco_sdk INTERFACE ${MUJOCO_INCLUDE_DIR})
  target_link_libraries(Gimbal::mujoco_sdk INTERFACE ${MUJOCO_LIBRARY})

  # conda-forge's build brings a C++ library that may be newer than the system's.
  cmake_path(REPLACE_FILENAME MUJOCO_LIBRARY libstdc++.so.6 OUTPUT_VARIABLE gimbal_mujoco_runtime)
  if(EXISTS ${gimbal_mujoco_runtime} AND NOT MUJOCO_LIBRARY MATCHES "^/usr/")
    target_link_libraries(Gimbal::mujoco_sdk INTERFACE ${gimbal_mujoco_runtime})
  endif()
endif()

option(GIMBAL_NEWTON_DOUBLE "Newton was built in double precision" OFF)
find_path(NEWTON_INCLUDE_DIR Newton.h PATH_SUFFIXES dgNewton newton)
find_library(NEWTON_LIBRARY NAMES newton Newton)
if(NEWTON_INCLUDE_DIR AND NEWTON_LIBRARY AND NOT TARGET Gimbal::newton_sdk)
  add_library(Gimbal::newton_sdk INTERFACE IMPORTED GLOBAL)
  target_include_directories(Gimbal::newton_sdk INTERFACE ${NEWTON_INCLUDE_DIR})
  target_link_libraries(Gimbal::newton_sdk INTERFACE ${NEWTON_LIBRARY})
  target_compile_definitions(Gimbal::newton_sdk INTERFACE $<$<BOOL:${GIMBAL_NEWTON_DOUBLE}>:_NEWTON_USE_DOUBLE>)
endif()

if(NOT TARGET Jolt::Jolt)
  find_package(Jolt CONFIG QUIET GLOBAL)
  if(TARGET Jolt::Jolt)
    # Jolt's package picks its feature macros by the consumer's build type, but they must match the library's own. A
    # Distribution library has no debug renderer and no profiler.
    get_target_property(gimbal_jolt_builds Jolt::Jolt IMPORTED_CONFIGURATIONS)
    if(gimbal_jolt_builds STREQUAL "DISTRIBUTION")
      get_target_property(gimbal_jolt_macros Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
      string(REGEX REPLACE "\\$<CONFIG:[^>]*Distribution[^>]*>" "1" gimbal_jolt_macros "${gimbal_jolt_macros}")
      string(REGEX REPLACE "\\$<CONFIG:[^>]*>" "0" gimbal_jolt_macros "${gimbal_jolt_macros}")
      set_target_properties(Jolt::Jolt PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${gimbal_jolt_macros}")
    endif()
  endif()
endif()
