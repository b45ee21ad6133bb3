#pragma once

#include <sys/wait.h>

#include <filesystem>

#include "idx_files.hpp"

namespace gimbal::ml {

/// Runs the program in a folder of toy images.
class TrainCommand : public testing::Test {
protected:
  void SetUp() override { put_toy_images(folder, 400); }

  /// Runs a line of shell in the folder, where `gimbal` is the program on the processor.
  int shell(const std::string& line) {
    setenv("TEST_FOLDER", folder.path().c_str(), 1);
    setenv("TEST_PROGRAM", GIMBAL_PROGRAM, 1);
    const std::string start = R"(cd "$TEST_FOLDER"; export GIMBAL_COMPUTE=cpu; gimbal() { "$TEST_PROGRAM" "$@"; }; )";
    const int status = std::system((start + "{ " + line + "; } >out 2>err").c_str());
    output = file_bytes(folder / "out");
    errors = file_bytes(folder / "err");
    return WEXITSTATUS(status);
  }
  double last_figure(const std::string& key) const {
    return std::stod(output.substr(output.rfind('"' + key + "\":") + key.size() + 3));
  }
  testing::AssertionResult says(const std::string& words) const {
    return errors.find(words) != std::string::npos ? testing::AssertionSuccess()
                                                   : testing::AssertionFailure() << errors;
  }

  const std::string toy = " train --data . --hidden 16,8 --classes 3 --batch 16 --dropout 0.1 --json";
  test::TemporaryFolder folder;
  std::string output;
  std::string errors;
};

}  // namespace gimbal::ml
