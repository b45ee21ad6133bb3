find_package(OpenMP QUIET COMPONENTS CXX)

# The checking back end is built on this too.
add_library(gimbal_host_device STATIC host_device.cpp processor.cpp)
target_include_directories(gimbal_host_device PUBLIC .)
target_link_libraries(gimbal_host_device PUBLIC Gimbal::hal fmt::fmt)
set_target_properties(gimbal_host_device PROPERTIES CXX_VISIBILITY_PRESET hidden)
gimbal_warnings(gimbal_host_device)
set_source_files_properties(host_device.cpp PROPERTIES COMPILE_OPTIONS "${GIMBAL_HOST_KERNEL_OPTIONS}")
if(OpenMP_CXX_FOUND)
  target_link_libraries(gimbal_host_device PUBLIC OpenMP::OpenMP_CXX)
else()
  gimbal_report("CPU threads" "left out: OpenMP was not found")
endif()

gimbal_backend(cpu SOURCES cpu.cpp LINK gimbal_host_device)
