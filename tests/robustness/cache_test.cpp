// The kernel cache under real back ends and whole processes. The conformance cases judge the results.
#include <gimbal/support/files.hpp>

#include <filesystem>
#include <future>

#include "support.hpp"

namespace gimbal::test {
namespace {

class CachedKernels : public OnDevice {
protected:
  bool conforms() const {
    const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("gimbal");
    const std::string command = "GIMBAL_CACHE='" + folder.path() + "' '" + program + "' conformance --backend " +
                                GetParam() + " --only commands.random >/dev/null";
    return std::system(command.c_str()) == 0;
  }
  bool two_conform_at_once() const {
    std::future<bool> other = std::async(std::launch::async, [this] { return conforms(); });
    return conforms() && other.get();
  }
  std::vector<std::filesystem::path> files() const { return {std::filesystem::directory_iterator(folder.path()), {}}; }

  TemporaryFolder folder;
};

TEST_P(CachedKernels, TwoProcessesFillItAndMendIt) {
  ASSERT_TRUE(two_conform_at_once());
  const std::size_t count = files().size();
  if (count == 0) GTEST_SKIP() << "this back end leaves caching to its driver";
  ASSERT_TRUE(conforms());

  std::map<std::string, std::vector<std::byte>> damaged;
  for (const std::string path : files()) {
    std::vector<std::byte> bytes = gimbal::detail::read_file(path, 1U << 26);
    if (damaged.size() % 2 == 0)
      bytes[bytes.size() / 2] ^= std::byte{4};
    else
      bytes.resize(bytes.size() / 2);
    gimbal::detail::write_file(path, damaged[path] = bytes);
  }
  EXPECT_TRUE(two_conform_at_once());
  EXPECT_EQ(files().size(), count);
  for (const auto& [path, bytes] : damaged) EXPECT_TRUE(gimbal::detail::read_file(path, 1U << 26) != bytes) << path;
}

INSTANTIATE_TEST_SUITE_P(, CachedKernels, testing::Values("opengl", "vulkan", "opencl", "cuda"), parameter_name);

}  // namespace
}  // namespace gimbal::test
