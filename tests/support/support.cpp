#include "support.hpp"

#include <cstdlib>
#include <filesystem>
#include <random>

namespace gimbal::test {

hal::Device OnDevice::open(hal::DeviceDesc desc) const {
  desc.backend = GetParam();
  desc.render = desc.render || render;
  desc.validate = true;
  desc.log = [](std::string_view message) { ADD_FAILURE() << "validation: " << message; };
  return hal::Device::open(desc);
}

void OnDevice::SetUp() {
  try {
    device = open();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::unknown_backend) throw;
    GTEST_SKIP() << error.what();
  }
}

std::vector<std::string> compute_backends() { return {"cpu", "check", "opengl", "vulkan", "opencl", "cuda", "webgpu"}; }
std::vector<std::string> render_backends() { return {"opengl", "vulkan", "webgpu"}; }
std::string parameter_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

std::string data_path(const std::string& relative) {
  const char* root = std::getenv("GIMBAL_TEST_DATA");
  if (root == nullptr) return {};
  const auto path = std::filesystem::path(root) / relative;
  return std::filesystem::exists(path) ? path.string() : std::string();
}

TemporaryFolder::TemporaryFolder() {
  std::random_device random;
  do {
    path_ = (std::filesystem::temp_directory_path() / ("gimbal-test-" + std::to_string(random()))).string();
  } while (!std::filesystem::create_directory(path_));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

testing::AssertionResult fails_with(ErrorCode code, const std::string& words, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "wanted code " << static_cast<int>(code) << " with \"" << words
                                       << "\", got code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "no error; wanted one with \"" << words << "\"";
}

}  // namespace gimbal::test
