# Finds the physics engines, as the imported targets Gimbal::bullet_sdk, Gimbal::ode_sdk and Jolt::Jolt. It stands alone
# so that an installed package can include it too.

find_package(Bullet MODULE QUIET)
if(BULLET_FOUND AND NOT TARGET Gimbal::bullet_sdk)
  add_library(Gimbal::bullet_sdk INTERFACE IMPORTED GLOBAL)
  target_include_directories(Gimbal::bullet_sdk INTERFACE ${BULLET_INCLUDE_DIRS})
  target_link_libraries(Gimbal::bullet_sdk INTERFACE ${BULLET_SOFTBODY_LIBRARY} ${BULLET_DYNAMICS_LIBRARY}
    ${BULLET_COLLISION_LIBRARY} ${BULLET_MATH_LIBRARY})
endif()

find_path(ODE_INCLUDE_DIR ode/ode.h)
find_library(ODE_LIBRARY NAMES ode ode_double ode_single)
if(ODE_INCLUDE_DIR AND ODE_LIBRARY AND NOT TARGET Gimbal::ode_sdk)
  add_library(Gimbal::ode_sdk INTERFACE IMPORTED GLOBAL)
  target_include_directories(Gimbal::ode_sdk INTERFACE ${ODE_INCLUDE_DIR})
  target_link_libraries(Gimbal::ode_sdk INTERFACE ${ODE_LIBRARY})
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
