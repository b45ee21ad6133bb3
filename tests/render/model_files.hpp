#pragma once

#include <fstream>

#include "studio.hpp"

namespace gimbal::render {

/// The tag, and then the numbers as they lie in memory.
template <class... T> std::string bytes(const std::string& tag, T... numbers) {
  return (tag + ... + std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers));
}

/// A folder to write model files in.
class ModelFiles {
protected:
  std::string write(const std::string& name, const std::string& contents) const {
    std::ofstream(folder / name, std::ios::binary) << contents;
    return folder / name;
  }
  static std::string read(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  testing::AssertionResult refused(const std::string& name, const std::string& contents,
                                   const std::string& words) const {
    return test::fails_with(ErrorCode::bad_file, words, [&] { load_model(write(name, contents)); });
  }
  static bool warns(const Model& model, const std::string& words) {
    return std::ranges::any_of(model.warnings,
                               [&](const std::string& text) { return text.find(words) != std::string::npos; });
  }

  test::TemporaryFolder folder;
};

}  // namespace gimbal::render
