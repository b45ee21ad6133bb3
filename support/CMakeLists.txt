# Plumbing that is not about devices. It is installed with the hal, and nothing in it is public.
gimbal_library(support PART_OF hal PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gimbal_support PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/hal/include>)  # For Error.
# Installed headers include these two.
install(FILES include/gimbal/support/files.hpp include/gimbal/support/tether.hpp
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gimbal/support COMPONENT hal)
if(WIN32)
  gimbal_compile_alone(src/system/windows.cpp src/system/windows_interrupt.cpp src/system/windows_process.cpp)
endif()

# The build's own tools use only headers, and so need not wait for a library.
add_library(gimbal_headers INTERFACE)
target_include_directories(gimbal_headers INTERFACE include ${PROJECT_SOURCE_DIR}/hal/include)
