#pragma once

#include <gtest/gtest.h>
#include <gimbal/hal/hal.hpp>

#include <string>
#include <vector>

namespace gimbal::test {

/// A test that runs on the back end that is its parameter, and skips with the reason where that cannot open.
/// Validation is on, and any message from it fails the test.
class OnDevice : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override;
  /// Another device on the same back end, with the same validation.
  hal::Device open(hal::DeviceDesc desc = {}) const;
  hal::Device device;
  bool render = false;
};

class OnRenderDevice : public OnDevice {
protected:
  OnRenderDevice() { render = true; }
};

std::vector<std::string> compute_backends();
std::vector<std::string> render_backends();
std::string parameter_name(const testing::TestParamInfo<std::string>& info);

/// The path of a file under GIMBAL_TEST_DATA, or empty if it is not there.
std::string data_path(const std::string& relative);

/// A new folder that is removed on scope exit.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

private:
  std::string path_;
};

/// Succeeds if `action` throws an Error with this code whose message contains `words`.
testing::AssertionResult fails_with(ErrorCode code, const std::string& words, const std::function<void()>& action);

}  // namespace gimbal::test

#define GIMBAL_ON_COMPUTE_BACKENDS(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(gimbal::test::compute_backends()), gimbal::test::parameter_name)
#define GIMBAL_ON_RENDER_BACKENDS(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(gimbal::test::render_backends()), gimbal::test::parameter_name)

/// Declares `name` as the path of a file under GIMBAL_TEST_DATA, or skips the test and says so.
#define GIMBAL_NEED_DATA(name, relative)                      \
  const std::string name = gimbal::test::data_path(relative); \
  if ((name).empty()) GTEST_SKIP() << "GIMBAL_TEST_DATA does not hold " << (relative)
