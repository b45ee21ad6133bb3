gimbal_library(physics_link PUBLIC Gimbal::hal PRIVATE fmt::fmt)

if(TARGET Gimbal::render)
  gimbal_library(link_scene FOLDER scene PUBLIC Gimbal::physics_link Gimbal::render PRIVATE fmt::fmt)
endif()

if(TARGET Gimbal::particles)
  gimbal_library(link_coupling FOLDER coupling PUBLIC Gimbal::physics_link Gimbal::particles PRIVATE fmt::fmt)
endif()

include(engines.cmake)

function(gimbal_engine_link name title sdk remedy)
  if(TARGET ${sdk})
    gimbal_library(link_${name} FOLDER ${name} PUBLIC Gimbal::physics_link ${sdk})
    gimbal_report("${title} link" built)
  else()
    gimbal_report("${title} link" "left out: ${remedy}")
  endif()
endfunction()

gimbal_engine_link(bullet Bullet Gimbal::bullet_sdk "${gimbal_bullet_problem}")
if(TARGET gimbal_link_bullet)
  # The header refuses a program whose Bullet has the other precision.
  target_compile_definitions(gimbal_link_bullet PUBLIC GIMBAL_DETAIL_BULLET_SCALAR=${gimbal_bullet_scalar})
endif()
gimbal_engine_link(ode ODE Gimbal::ode_sdk "ODE was not found (libode-dev)")
gimbal_engine_link(jolt Jolt Jolt::Jolt "Jolt was not found (add its prefix to CMAKE_PREFIX_PATH)")
gimbal_engine_link(newton Newton Gimbal::newton_sdk "Newton 3.14 was not found (add its prefix to CMAKE_PREFIX_PATH)")

find_package(pugixml CONFIG QUIET)
if(NOT TARGET Gimbal::mujoco_sdk OR NOT pugixml_FOUND)
  gimbal_report("MuJoCo link" "left out: it needs MuJoCo 3.12 and pugixml (./run mujoco installs them)")
elseif(NOT TARGET Gimbal::link_scene)
  gimbal_report("MuJoCo link" "left out: it needs Gimbal::link_scene")
else()
  gimbal_library(link_mujoco FOLDER mujoco PUBLIC Gimbal::link_scene Gimbal::mujoco_sdk PRIVATE fmt::fmt pugixml::pugixml)
  gimbal_report("MuJoCo link" built)
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Lets the loops over all poses be vectorised. Neither option changes a result.
  set_source_files_properties(bullet/src/bullet_link.cpp scene/src/mirror_state.cpp
    PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
endif()
