file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET Gimbal::link_bullet OR NOT TARGET Gimbal::link_ode)
  list(FILTER sources EXCLUDE REGEX "coupling[^/]*$")
endif()
gimbal_test(particles SOURCES ${sources} LINK Gimbal::particles Gimbal::link_coupling
  $<TARGET_NAME_IF_EXISTS:Gimbal::link_bullet> $<TARGET_NAME_IF_EXISTS:Gimbal::link_ode>)
target_include_directories(particles_tests PRIVATE ${PROJECT_SOURCE_DIR}/bench/workloads)

file(GLOB kernels CONFIGURE_DEPENDS *.kernel)
gimbal_add_kernels(particles_tests FILES ${kernels})
