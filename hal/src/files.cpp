#include <gimbal/hal/detail/fail.hpp>
#include <gimbal/hal/detail/files.hpp>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <random>
#include <utility>

#include "system.hpp"

namespace gimbal::detail {
namespace {

namespace fs = std::filesystem;

using hal::detail::open_file;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_system_error() { return {errno, std::generic_category()}; }

using Parts = std::function<std::span<const std::byte>()>;

std::error_code write_new_file(const std::filesystem::path& path, const Parts& next_part) {
  const OpenFile file(open_file(path, true));
  if (!file) return last_system_error();
  for (auto part = next_part(); !part.empty(); part = next_part())
    if (std::fwrite(part.data(), 1, part.size(), file.get()) != part.size()) return last_system_error();
  return std::fflush(file.get()) == 0 && hal::detail::sync_file(file.get()) ? std::error_code() : last_system_error();
}

struct Destination {
  // The file behind a link is the one to replace, and a device or a folder is never replaced.
  explicit Destination(const std::string& path) : target(utf8_path(path)) {
    std::error_code ignored;
    if (fs::is_symlink(target, ignored)) target = fs::weakly_canonical(target, ignored);
    old = fs::status(target, ignored);
    if (fs::exists(old) && !fs::is_regular_file(old))
      fail(ErrorCode::io, "cannot write {}: it is {}", path, fs::is_directory(old) ? "a folder" : "not a plain file");
    temporary = fs::path(target) += fmt::format(".{:08x}.tmp", std::random_device()());
  }

  fs::path target;
  fs::file_status old;
  fs::path temporary;
};

}  // namespace

std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(utf8_path(path), error);
  if (error) fail(ErrorCode::io, "cannot read {}: {}", path, error.message());
  if (size > max_bytes)
    fail(ErrorCode::limit_exceeded, "{} has {} bytes, which is over the limit of {}", path, size, max_bytes);
  const OpenFile file(open_file(utf8_path(path), false));
  if (!file) fail(ErrorCode::io, "cannot read {}: {}", path, last_system_error().message());
  std::vector<std::byte> contents(size);
  if (size != 0 && std::fread(contents.data(), 1, size, file.get()) != size)
    fail(ErrorCode::io, "cannot read all {} bytes of {}", size, path);
  return contents;
}

void write_file(const std::string& path, std::span<const std::byte> contents) {
  write_file_in_parts(path, [&] { return std::exchange(contents, {}); });
}

void write_file_in_parts(const std::string& path, const Parts& next_part) {
  const Destination destination(path);
  const auto& [target, old, temporary] = destination;
  std::error_code error;
  std::error_code ignored;
  try {
    error = write_new_file(temporary, next_part);
  } catch (...) {
    fs::remove(temporary, ignored);
    throw;
  }
  if (!error && fs::exists(old)) fs::permissions(temporary, old.permissions(), error);
  if (!error) fs::rename(temporary, target, error);
  if (!error) return;
  fs::remove(temporary, ignored);
  fail(ErrorCode::io, "cannot write {}: {}", path, error.message());
}

void check_destination(const std::string& path) {
  if (path.empty()) return;
  std::error_code ignored;
  const fs::path trial = Destination(path).temporary;
  const fs::path folder = fs::absolute(trial, ignored).parent_path();
  if (!fs::is_directory(folder, ignored))
    fail(ErrorCode::io, "cannot write {}: there is no folder {}", path, utf8_text(folder));
  const std::error_code error = write_new_file(trial, [] { return std::span<const std::byte>(); });
  fs::remove(trial, ignored);
  if (error) fail(ErrorCode::io, "cannot write {}: {}", path, error.message());
}

std::string unused_file_name(std::string_view name, std::string_view extension) {
  std::string stem(name);
  std::ranges::replace_if(
      stem, [](char c) { return c == '/' || c == '\\' || c == ':'; }, '-');
  for (int number = 1;; ++number) {
    const std::string path = fmt::format("{}-{:03}.{}", stem, number, extension);
    if (!std::filesystem::exists(utf8_path(path))) return utf8_text(std::filesystem::absolute(utf8_path(path)));
  }
}

}  // namespace gimbal::detail
