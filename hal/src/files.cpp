#include <gimbal/hal/detail/files.hpp>

#include <cerrno>
#include <memory>
#include <random>

#include "fail.hpp"
#include "system.hpp"

namespace gimbal::detail {
namespace {

using hal::detail::fail;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_system_error() { return {errno, std::generic_category()}; }

std::error_code write_new_file(const std::string& path, std::span<const std::byte> contents) {
  const OpenFile file(std::fopen(path.c_str(), "wb"));
  const bool written =
      file && (contents.empty() || std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size()) &&
      std::fflush(file.get()) == 0 && hal::detail::sync_file(file.get());
  return written ? std::error_code() : last_system_error();
}

}  // namespace

std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error) fail(ErrorCode::io, "cannot read {}: {}", path, error.message());
  if (size > max_bytes)
    fail(ErrorCode::limit_exceeded, "{} has {} bytes, which is over the limit of {}", path, size, max_bytes);
  const OpenFile file(std::fopen(path.c_str(), "rb"));
  if (!file) fail(ErrorCode::io, "cannot read {}: {}", path, last_system_error().message());
  std::vector<std::byte> contents(size);
  if (size != 0 && std::fread(contents.data(), 1, size, file.get()) != size)
    fail(ErrorCode::io, "cannot read all {} bytes of {}", size, path);
  return contents;
}

void check_destination(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::absolute(path, ignored).parent_path();
  if (std::filesystem::is_directory(path, ignored)) fail(ErrorCode::io, "cannot write {}: it is a folder", path);
  if (!std::filesystem::is_directory(folder, ignored))
    fail(ErrorCode::io, "cannot write {}: there is no folder {}", path, folder.string());
}

void write_file(const std::string& path, std::span<const std::byte> contents) {
  namespace fs = std::filesystem;
  std::error_code error;
  // The file behind a link is the one to replace, and a device or a folder is never replaced.
  const fs::path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : fs::path(path);
  const fs::file_status old = fs::status(target, error);
  if (fs::exists(old) && !fs::is_regular_file(old))
    fail(ErrorCode::io, "cannot write {}: it is not a plain file", path);

  const std::string temporary = fmt::format("{}.{:08x}.tmp", target.string(), std::random_device()());
  error = write_new_file(temporary, contents);
  if (!error && fs::exists(old)) fs::permissions(temporary, old.permissions(), error);
  if (!error) fs::rename(temporary, target, error);
  if (!error) return;
  std::remove(temporary.c_str());
  fail(ErrorCode::io, "cannot write {}: {}", path, error.message());
}

}  // namespace gimbal::detail
