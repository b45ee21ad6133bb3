if(TARGET gimbal_bench)
  find_package(nlohmann_json REQUIRED)
  gimbal_test(bench LINK gimbal_bench nlohmann_json::nlohmann_json)
endif()
