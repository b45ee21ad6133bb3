gimbal_test(porting SOURCES porting_order.cpp LINK Gimbal::conformance)
target_include_directories(porting_tests PRIVATE ${PROJECT_SOURCE_DIR}/hal/src)

# A module that was built once must keep working. These tests pin the layout of the interface, and rehearse its next
# version: later.sed grows the headers in every way that their rules allow, and a hal built from the result runs a module
# built from today's.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR NOT BUILD_SHARED_LIBS)
  gimbal_report("back-end interface tests" "left out: they need a shared build on 64-bit Linux")
  return()
endif()

set(hal ${PROJECT_SOURCE_DIR}/hal)
set(later_headers "")
foreach(name backend.hpp backend_commands.hpp graphics.hpp info.hpp detail/kernel_source.hpp)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/later/gimbal/hal/${name})
  add_custom_command(OUTPUT ${header} DEPENDS later.sed ${hal}/include/gimbal/hal/${name}
    COMMAND sed -E -f ${CMAKE_CURRENT_SOURCE_DIR}/later.sed ${hal}/include/gimbal/hal/${name} > ${header} VERBATIM)
  list(APPEND later_headers ${header})
endforeach()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/later/gimbal/hal/detail)
add_custom_target(later_headers DEPENDS ${later_headers})

add_executable(layout_today layout.cpp)
add_executable(layout_later layout.cpp)

file(GLOB hal_sources CONFIGURE_DEPENDS ${hal}/src/*.cpp)
set(cases harness buffers dispatch commands errors)
list(TRANSFORM cases REPLACE ".+" "${hal}/conformance/src/\\0.cpp")
add_executable(later_gimbal later_gimbal.cpp ${hal_sources} ${cases})
get_target_property(hal_libraries gimbal_hal LINK_LIBRARIES)
target_link_libraries(later_gimbal PRIVATE ${hal_libraries})
set_target_properties(later_gimbal PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP ENABLE_EXPORTS ON)
set_source_files_properties(${hal_sources} PROPERTIES UNITY_GROUP hal)
set_source_files_properties(${cases} PROPERTIES UNITY_GROUP cases)
gimbal_add_kernels(later_gimbal FILES ${hal}/conformance/src/basics.kernel)

foreach(program layout_later later_gimbal)
  add_dependencies(${program} later_headers)
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/later)
endforeach()
foreach(program layout_today layout_later later_gimbal)
  target_include_directories(${program} PRIVATE ${hal}/include ${hal}/conformance/include ${hal}/backends/kit/src)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

gimbal_add_backend(todays FILES ${PROJECT_SOURCE_DIR}/examples/backend/serial.cpp)
set_target_properties(gimbal_backend_todays PROPERTIES OUTPUT_NAME gimbal_backend_serial
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_compile_options(gimbal_backend_todays PRIVATE -O0)
add_dependencies(later_gimbal gimbal_backend_todays)

set(compare sh -c [["$0" | diff "$1" -]])
add_test(NAME BackendInterface.KeepsTheLayoutOfVersion1
  COMMAND ${compare} $<TARGET_FILE:layout_today> ${CMAKE_CURRENT_SOURCE_DIR}/version1.txt)
add_test(NAME BackendInterface.GrowsWithoutMovingAField
  COMMAND ${compare} $<TARGET_FILE:layout_later> ${CMAKE_CURRENT_SOURCE_DIR}/version1.txt)
add_test(NAME BackendInterface.ALaterHalRunsTodaysModule COMMAND later_gimbal)
set_tests_properties(BackendInterface.ALaterHalRunsTodaysModule PROPERTIES
  ENVIRONMENT GIMBAL_BACKEND_PATH=$<TARGET_FILE_DIR:gimbal_backend_todays>)
