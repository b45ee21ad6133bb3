if(NOT UNIX)
  return()
endif()

find_package(glfw3 QUIET)
find_package(SDL2 CONFIG QUIET)
set(complete TRUE)
foreach(needed gimbal Gimbal::sandbox Gimbal::link_bullet Gimbal::link_ode glfw SDL2::SDL2)
  if(NOT TARGET ${needed})
    set(complete FALSE)
  endif()
endforeach()

foreach(way package git release)
  add_test(NAME Examples.from_${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${complete})
  # These are the longest tests, so they start first.
  set_tests_properties(Examples.from_${way} PROPERTIES LABELS package SKIP_RETURN_CODE 77 TIMEOUT 1800 COST 1000)
endforeach()

foreach(case glad_1 new_compiler_for_nvcc missing_part double_bullet homebrew)
  add_test(NAME Configuring.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/configuring.sh ${PROJECT_SOURCE_DIR} ${case})
  set_tests_properties(Configuring.${case} PROPERTIES LABELS package SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# The examples are also built in the tree, so that they get its warnings and lint.
if(complete)
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/gimbal-config.cmake "")
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ${GIMBAL_WERROR})
  add_compile_options(-O0 -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
endif()
