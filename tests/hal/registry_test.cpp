// Choosing back ends, and loading their modules.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "support.hpp"

namespace gimbal::test {
namespace {

/// Sets an environment variable for one scope.
struct Setting {
  Setting(const char* variable, const std::string& value) : name(variable) { setenv(name, value.c_str(), 1); }
  Setting(const Setting&) = delete;
  ~Setting() { unsetenv(name); }
  const char* name;
};

testing::AssertionResult open_fails(ErrorCode code, const std::string& words, const hal::DeviceDesc& desc) {
  return fails_with(code, words, [&] { hal::Device::open(desc); });
}

TEST(Choice, TakesAnyLetterCaseAnIndexAndTheEnvironment) {
  EXPECT_EQ(hal::Device::open({.backend = "CPU:0"}).info().backend, "cpu");
  const Setting setting("GIMBAL_COMPUTE", "Check");
  EXPECT_EQ(hal::Device::open().info().backend, "check");
  EXPECT_EQ(hal::Device::open({.backend = "cpu"}).info().backend, "cpu");
}

TEST(Choice, AWrongOneIsRefusedAndNeverSwapped) {
  EXPECT_TRUE(open_fails(ErrorCode::unknown_backend, "no back end named 'glide'", {.backend = "glide"}));
  EXPECT_TRUE(open_fails(ErrorCode::unknown_backend, "cpu", {.backend = "../cpu"}));
  for (const char* text : {"cpu:", "cpu:-1", "cpu:0x", "cpu:99999999999"})
    EXPECT_TRUE(open_fails(ErrorCode::unknown_backend, "index", {.backend = text})) << text;
  EXPECT_TRUE(open_fails(ErrorCode::unavailable, "no device 7", {.backend = "cpu:7"}));
  EXPECT_TRUE(open_fails(ErrorCode::unsupported, "cannot render", {.backend = "cpu", .render = true}));
}

TEST(Choice, AutoPrefersTheProcessorToSoftwareDrivers) {
  const hal::DeviceInfo chosen = hal::Device::open({.backend = "auto"}).info();
  EXPECT_LE(chosen.kind, hal::DeviceKind::cpu);
  EXPECT_TRUE(chosen.automatic);
}

// Loaders read their variables once, so this needs a process of its own.
[[noreturn]] void exit_zero_if_missing_drivers_are_handled() {
  const TemporaryFolder empty;
  const Setting vulkan("VK_ICD_FILENAMES", empty / "none.json");
  const Setting vulkan_newer("VK_DRIVER_FILES", empty / "none.json");
  const Setting opencl("OCL_ICD_VENDORS", empty.path());
  bool handled = true;
  for (const hal::Adapter& adapter : hal::list_adapters()) {
    if (adapter.backend != "vulkan" && adapter.backend != "opencl") continue;
    handled = handled && !adapter.reason.empty() &&
              open_fails(ErrorCode::unavailable, adapter.reason, {.backend = adapter.backend});
  }
  handled = handled && hal::Device::open({.backend = "auto"}).info().compute;
  std::remove(empty.path().c_str());
  std::_Exit(handled ? 0 : 1);
}

TEST(ChoiceDeathTest, WithNoDriverAutoMovesOnAndANameGivesTheReason) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_zero_if_missing_drivers_are_handled(), testing::ExitedWithCode(0), "");
}

TEST(Modules, OneOfALaterVersionIsRefusedByName) {
  const Setting path("GIMBAL_BACKEND_PATH", ":/no/such/folder:" TEST_MODULES);
  EXPECT_TRUE(
      open_fails(ErrorCode::unavailable, "gimbal_backend_future.so was built for version 999", {.backend = "future"}));
}

TEST(Modules, ABrokenOneCostsOneLine) {
  const TemporaryFolder folder;
  std::ofstream(folder / "gimbal_backend_junk.so") << "not a library";
  const Setting path("GIMBAL_BACKEND_PATH", folder.path());
  const auto adapters = hal::list_adapters();
  const auto junk = std::ranges::find(adapters, "junk", &hal::Adapter::backend);
  ASSERT_NE(junk, adapters.end());
  EXPECT_NE(junk->reason.find("gimbal_backend_junk.so"), std::string::npos);
  EXPECT_TRUE(adapters.front().reason.empty());
}

using Threads = OnDevice;

TEST_P(Threads, EachHasADeviceOfItsOwn) {
  std::array<std::vector<int>, 3> results;
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&, i] {
      const hal::Device mine = open();
      results.at(i) = mine.read(mine.create_buffer<int>({.data = std::array{i, 7}}));
    });
  }
  threads.clear();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(results.at(i), (std::vector{i, 7}));
}

GIMBAL_ON_COMPUTE_BACKENDS(Threads);

}  // namespace
}  // namespace gimbal::test
