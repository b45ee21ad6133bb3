if(NOT GIMBAL_SHARED OR NOT UNIX)
  return()
endif()

set(complete TRUE)
foreach(needed gimbal Gimbal::sandbox Gimbal::link_bullet Gimbal::link_ode)
  if(NOT TARGET ${needed})
    set(complete FALSE)
  endif()
endforeach()

foreach(way package git)
  add_test(NAME Examples.from_${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${complete})
  # These are the longest tests, so they start first.
  set_tests_properties(Examples.from_${way} PROPERTIES LABELS package SKIP_RETURN_CODE 77 TIMEOUT 1800 COST 1000)
endforeach()
