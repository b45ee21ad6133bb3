// Whole-file writes, and the kernel cache that rests on them.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <gimbal/hal/backend.hpp>
#include <gimbal/support/files.hpp>

#include <csignal>
#include <filesystem>

#include "support.hpp"

namespace gimbal::test {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::byte>;

Bytes bytes_of(std::size_t count, int value) { return Bytes(count, static_cast<std::byte>(value)); }

std::vector<fs::path> files_in(const TemporaryFolder& folder) { return {fs::directory_iterator(folder.path()), {}}; }

TEST(Files, AFullDiskLeavesTheOldFileWhole) {
  const TemporaryFolder folder;
  detail::write_file(folder / "a", bytes_of(10, 1));
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{100, original.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto refused =
      fails_with(ErrorCode::io, folder / "a", [&] { detail::write_file(folder / "a", bytes_of(999, 2)); });
  setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_TRUE(refused);
  EXPECT_EQ(detail::read_file(folder / "a", 100), bytes_of(10, 1));
  EXPECT_EQ(files_in(folder).size(), 1);
}

TEST(Files, ALinkAndItsPermissionsSurviveAWrite) {
  const TemporaryFolder folder;
  detail::write_file(folder / "real", {});
  fs::permissions(folder / "real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");
  detail::write_file(folder / "link", bytes_of(3, 7));
  EXPECT_EQ(detail::read_file(folder / "real", 3), bytes_of(3, 7));
  EXPECT_EQ(fs::status(folder / "real").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Files, ErrorsNameTheFileAndTheCause) {
  const TemporaryFolder folder;
  detail::write_file(folder / "a", bytes_of(10, 1));
  EXPECT_TRUE(fails_with(ErrorCode::io, "{}: No such file", [&] { detail::read_file(folder / "{}", 1); }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "limit of 9", [&] { detail::read_file(folder / "a", 9); }));
  EXPECT_TRUE(fails_with(ErrorCode::io, "it is a folder", [&] { detail::write_file(folder.path(), {}); }));
}

class KernelCache : public testing::Test {
protected:
  void SetUp() override { setenv("GIMBAL_CACHE", folder.path().c_str(), 1); }
  void TearDown() override { unsetenv("GIMBAL_CACHE"); }
  /// Whether the cache gave the right payload for this key.
  bool serves(int key) {
    const Bytes payload = bytes_of(5000, key);
    return payload == hal::backend::cached(std::to_string(key), [&] {
             ++compiles;
             return Bytes(payload);
           });
  }
  TemporaryFolder folder;
  int compiles = 0;
};

TEST_F(KernelCache, CompilesEachKeyOnce) {
  for (const int key : {1, 2, 1, 2}) EXPECT_TRUE(serves(key));
  EXPECT_EQ(compiles, 2);
}

TEST_F(KernelCache, DamageOnlyCostsACompile) {
  ASSERT_TRUE(serves(1));
  const std::string file = files_in(folder).at(0);
  Bytes flipped = detail::read_file(file, 1 << 20);
  const Bytes truncated(flipped.begin(), flipped.end() - 1);
  flipped[2000] ^= std::byte{1};
  for (const Bytes& damaged : {flipped, truncated, Bytes{}}) {
    detail::write_file(file, damaged);
    EXPECT_TRUE(serves(1) && serves(1));
  }
  EXPECT_EQ(compiles, 4);
}

TEST_F(KernelCache, OneThatCannotBeWrittenChangesNoResult) {
  detail::write_file(folder / "file", {});
  setenv("GIMBAL_CACHE", (folder / "file/cache").c_str(), 1);
  EXPECT_TRUE(serves(1) && serves(1));
  EXPECT_EQ(compiles, 2);
}

TEST_F(KernelCache, AReadOnlyOneServesWhatItHoldsAndStaysAsItIs) {
  ASSERT_TRUE(serves(1));
  const fs::path damaged = files_in(folder).at(0);
  detail::write_file(damaged, bytes_of(99, 9));
  ASSERT_TRUE(serves(2));
  for (const fs::path& file : files_in(folder)) fs::permissions(file, static_cast<fs::perms>(0444));
  fs::permissions(folder.path(), static_cast<fs::perms>(0555));
  // Permissions do not bind root.
  constexpr uid_t nobody = 65534;
  const uid_t user = geteuid();
  if (user == 0 && seteuid(nobody) != 0) GTEST_SKIP() << "this root cannot become another user";
  compiles = 0;
  for (const int key : {1, 2, 3, 1, 2, 3}) EXPECT_TRUE(serves(key));
  ASSERT_EQ(seteuid(user), 0);
  fs::permissions(folder.path(), fs::perms::owner_all);
  EXPECT_EQ(compiles, 4);
  EXPECT_EQ(files_in(folder).size(), 2);
  EXPECT_EQ(detail::read_file(damaged, 99), bytes_of(99, 9));
}

TEST_F(KernelCache, AnotherKeysFileOrAFolderInItsPlaceChangesNoResult) {
  ASSERT_TRUE(serves(1) && serves(2));
  const std::vector<fs::path> files = files_in(folder);
  fs::rename(files.at(0), files.at(1));
  fs::create_directory(files.at(0));
  EXPECT_TRUE(serves(1) && serves(2));
  EXPECT_EQ(compiles, 4);
}

TEST_F(KernelCache, TwoProcessesShareIt) {
  const pid_t child = fork();
  bool right = true;
  for (int key = 0; key < 60; ++key) right = serves(key) && serves(key) && right;
  if (child == 0) std::_Exit(right ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_TRUE(right);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(files_in(folder).size(), 60);
}

}  // namespace
}  // namespace gimbal::test
