find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(gimbal main.cpp hal_commands.cpp)
target_link_libraries(gimbal PRIVATE gimbal_demos Gimbal::conformance CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS GIMBAL_VERSION="${PROJECT_VERSION}")
add_dependencies(gimbal gimbal_backends)
gimbal_build_settings(gimbal)
set_target_properties(gimbal PROPERTIES INSTALL_RPATH "${gimbal_origin}/../${CMAKE_INSTALL_LIBDIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gimbal COMPONENT program)
if(WIN32)
  # The libraries take paths as UTF-8, and this makes Windows pass the arguments so.
  target_sources(gimbal PRIVATE $<IF:$<BOOL:${MSVC}>,utf8.manifest,utf8.rc>)
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Optimising the flag parser takes a long time. Only the reading of a data set is hot.
  target_compile_options(gimbal PRIVATE -O0)
  set_source_files_properties(cell_numbers.cpp csv_rows.cpp table.cpp training_data.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

# A command is left out with the library that it needs.
if(TARGET Gimbal::sandbox)
  target_sources(gimbal PRIVATE demo_command.cpp)
endif()
if(TARGET gimbal_bench)
  target_sources(gimbal PRIVATE bench_command.cpp)
  target_link_libraries(gimbal PRIVATE gimbal_bench)
endif()
if(TARGET Gimbal::ml)
  target_sources(gimbal PRIVATE cell_numbers.cpp csv_rows.cpp evaluation.cpp ml_commands.cpp rl_command.cpp scores.cpp
    table.cpp training.cpp training_data.cpp)
  target_link_libraries(gimbal PRIVATE Gimbal::ml)

  find_path(CSV_INCLUDE_DIR csv.h)
  find_library(CSV_LIBRARY csv)
  if(CSV_INCLUDE_DIR AND CSV_LIBRARY)
    set_source_files_properties(csv_rows.cpp PROPERTIES COMPILE_DEFINITIONS GIMBAL_HAS_CSV)
    target_include_directories(gimbal SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
    target_link_libraries(gimbal PRIVATE ${CSV_LIBRARY})
    gimbal_report("CSV tables" "built")
  else()
    gimbal_report("CSV tables" "left out: libcsv was not found")
  endif()
endif()
