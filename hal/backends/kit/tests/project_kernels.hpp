#pragma once

#include "compiler.hpp"
#include "descriptor.hpp"

#include <fstream>
#include <sstream>

namespace gimbal::kernelc {

/// Every file that the project passes to gimbal_add_kernels.
inline std::vector<Input> project_files() {
  std::map<std::string, Input> files;
  std::ifstream list(GIMBAL_KERNEL_LIST);
  for (std::string line; std::getline(list, line);) {
    std::vector<std::string> paths;
    std::istringstream fields(line);
    for (std::string path; std::getline(fields, path, ';');)
      if (!path.empty()) paths.push_back(path);
    if (!paths.empty()) files[paths[0]] = {paths[0], {paths.begin() + 1, paths.end()}};
  }
  std::vector<Input> inputs;
  inputs.reserve(files.size());
  for (const auto& [path, input] : files) inputs.push_back(input);
  return inputs;
}

}  // namespace gimbal::kernelc
