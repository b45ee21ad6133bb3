add_library(gimbal_demos OBJECT)
target_link_libraries(gimbal_demos PUBLIC $<TARGET_NAME_IF_EXISTS:Gimbal::sandbox> PRIVATE fmt::fmt)
gimbal_build_settings(gimbal_demos)

file(GLOB policies CONFIGURE_DEPENDS policies/*.safetensors)
foreach(policy IN LISTS policies)
  cmake_path(GET policy STEM name)
  gimbal_embed(gimbal_demos gimbal::demos ${name}_policy ${policy})
endforeach()

# gimbal_demos(FILES... NEEDS components... [APART name])
# Builds the files into the program, unless one of those components was left out. APART keeps the components' compiler
# flags from the other demos.
function(gimbal_demos)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" APART NEEDS)
  set(files ${arg_UNPARSED_ARGUMENTS})
  list(TRANSFORM arg_NEEDS PREPEND Gimbal::)
  foreach(needed IN LISTS arg_NEEDS)
    if(NOT TARGET ${needed})
      list(JOIN files ", " names)
      gimbal_report("demos in ${names}" "left out: it needs ${needed}")
      return()
    endif()
  endforeach()

  set(target gimbal_demos)
  if(arg_APART)
    set(target gimbal_demos_${arg_APART})
    add_library(${target} OBJECT)
    gimbal_build_settings(${target})
    target_link_libraries(gimbal_demos INTERFACE $<TARGET_OBJECTS:${target}> $<LINK_ONLY:${target}>)
  endif()
  target_sources(${target} PRIVATE ${files})
  target_link_libraries(${target} PRIVATE ${arg_NEEDS})
endfunction()

gimbal_demos(capsules.cpp character.cpp compound.cpp engine_cloth.cpp fracture.cpp friction.cpp joints.cpp landscape.cpp
  mannequin.cpp model.cpp night.cpp pyramid.cpp ragdoll.cpp terrain.cpp triggers.cpp vehicle.cpp NEEDS sandbox link_bullet)
gimbal_demos(cloth.cpp cloth_pile.cpp dam_break.cpp floating.cpp matter.cpp oil.cpp pour.cpp soft_body.cpp splash.cpp
  NEEDS sandbox link_bullet link_coupling)
gimbal_demos(ode_stack.cpp NEEDS sandbox link_ode)
gimbal_demos(jolt_stack.cpp NEEDS sandbox link_jolt APART jolt)
gimbal_demos(newton_stack.cpp NEEDS sandbox link_newton)
gimbal_demos(classify.cpp quadrotor.cpp NEEDS sandbox ml)
gimbal_demos(robot.cpp NEEDS sandbox link_mujoco ml)
gimbal_embed(gimbal_demos gimbal::demos arm_model ${CMAKE_CURRENT_SOURCE_DIR}/robots/arm.xml)
gimbal_demos(cartpole.cpp pilot.cpp walker.cpp NEEDS sandbox link_bullet ml)

gimbal_demos(fountain.cpp NEEDS sandbox compute)
if(TARGET Gimbal::sandbox)
  gimbal_add_kernels(gimbal_demos FILES fountain.kernel)
endif()

# The tasks of `gimbal rl` need no picture.
gimbal_demos(tasks/pendulum.cpp tasks/quadrotor.cpp NEEDS ml)
gimbal_demos(tasks/cartpole.cpp tasks/robot.cpp tasks/walker.cpp NEEDS link_bullet ml)
gimbal_demos(tasks/gymnasium.cpp tasks/locomotion.cpp tasks/runner.cpp NEEDS link_mujoco ml)
if(TARGET Gimbal::ml)
  gimbal_add_kernels(gimbal_demos FILES tasks/quadrotor.kernel)

  # `gimbal bench ppo` trains on this one too.
  add_library(gimbal_device_pendulum STATIC tasks/device_pendulum.cpp)
  target_link_libraries(gimbal_device_pendulum PUBLIC Gimbal::ml)
  gimbal_add_kernels(gimbal_device_pendulum FILES tasks/pendulum.kernel)
  gimbal_build_settings(gimbal_device_pendulum)
  target_link_libraries(gimbal_demos PUBLIC gimbal_device_pendulum)
endif()
