find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp workloads/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS *.kernel workloads/*.kernel)
add_library(gimbal_bench OBJECT ${sources})
target_include_directories(gimbal_bench PUBLIC .)
target_link_libraries(gimbal_bench PUBLIC Gimbal::hal PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt
  $<TARGET_NAME_IF_EXISTS:Gimbal::compute> $<TARGET_NAME_IF_EXISTS:Gimbal::ml> $<TARGET_NAME_IF_EXISTS:Gimbal::particles>)
gimbal_add_kernels(gimbal_bench FILES ${kernels})
gimbal_warnings(gimbal_bench)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Flags and JSON take the optimiser longer than it saves.
  set_source_files_properties(bench.cpp output.cpp peers.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

# The program looks for its peers in ../lib/gimbal/peers.
set(GIMBAL_PEER_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gimbal/peers)
file(GLOB scripts CONFIGURE_DEPENDS peers/*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script FILENAME name)
  configure_file(${script} ${GIMBAL_PEER_DIRECTORY}/${name} COPYONLY)
endforeach()
gimbal_add_folders(peers)
