// Folders, libraries and files on Linux and macOS.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/system.hpp>

#include <cerrno>
#include <cstdlib>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace gimbal::detail {
namespace {

std::filesystem::path find_own_folder() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&own_folder), &self) == 0) return {};
  std::error_code ignored;
  return std::filesystem::absolute(self.dli_fname, ignored).parent_path();
}

// The loader's path may be relative, so it is resolved before the program can change its working folder.
const std::filesystem::path folder_at_load = own_folder();

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

/// How Linux lets a file with no name be given one.
std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

/// A file with no name in the folder of `name`, or -1 where the system or the file system has no such thing.
int open_unlisted([[maybe_unused]] const std::filesystem::path& name) {
#ifdef O_TMPFILE
  const std::filesystem::path folder = name.has_parent_path() ? name.parent_path() : ".";
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(path_of_descriptor(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
#endif
  return -1;
}

bool reaches_disk(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync stops at the drive's cache.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(descriptor) == 0;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path own_folder() {
  static const std::filesystem::path folder = find_own_folder();
  return folder;
}

std::filesystem::path program_folder() {
#ifdef __APPLE__
  char program[4096]{};
  std::uint32_t size = sizeof program;
  _NSGetExecutablePath(program, &size);
#else
  const char* program = "/proc/self/exe";
#endif
  std::error_code unknown;
  return std::filesystem::canonical(program, unknown).parent_path();
}

namespace {

std::filesystem::path user_folder(const char* variable, [[maybe_unused]] const char* usual,
                                  [[maybe_unused]] const char* on_a_mac) {
#ifdef __APPLE__
  const char* under_home = on_a_mac;
#else
  const char* under_home = usual;
#endif
  if (const std::string folder = environment(variable); !folder.empty()) return folder;
  const std::string home = environment("HOME");
  return home.empty() ? home : home + under_home;
}

}  // namespace

std::filesystem::path user_cache_folder() { return user_folder("XDG_CACHE_HOME", "/.cache", "/Library/Caches"); }
std::filesystem::path user_config_folder() {
  return user_folder("XDG_CONFIG_HOME", "/.config", "/Library/Application Support");
}

void* load_symbol(const std::filesystem::path& library, const std::string& symbol) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr;
  if (address == nullptr) fail(ErrorCode::unavailable, "{}", dlerror());
  return address;
}

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

std::FILE* open_to_read(const std::filesystem::path& path) { return std::fopen(path.c_str(), "rb"); }

DraftFile::DraftFile(std::filesystem::path name, bool for_others) : name_(std::move(name)) {
  if (!for_others) handle_ = open_unlisted(name_);
  listed_ = handle_ < 0;
  if (listed_) handle_ = open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (handle_ < 0) throw_errno();

  // The lock goes with the process, and so tells a live draft from an abandoned one.
  flock(static_cast<int>(handle_), LOCK_EX | LOCK_NB);
}

DraftFile::~DraftFile() {
  if (listed_) unlink(name_.c_str());
  close(static_cast<int>(handle_));
}

void DraftFile::write(std::span<const std::byte> bytes) {
  constexpr std::size_t largest_write = 1U << 30;  // macOS refuses 2 GiB or more.
  while (!bytes.empty()) {
    const ssize_t count = ::write(static_cast<int>(handle_), bytes.data(), std::min(bytes.size(), largest_write));
    if (count < 0 && errno != EINTR) throw_errno();
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void DraftFile::rename(const std::filesystem::path& target) {
  const int descriptor = static_cast<int>(handle_);
  struct stat old {};
  if (stat(target.c_str(), &old) == 0) fchmod(descriptor, old.st_mode & 07777);  // Some file systems have no modes.
  if (!reaches_disk(descriptor)) throw_errno();

  // A link cannot replace a file, so the draft takes its own name first.
  if (!listed_ &&
      linkat(AT_FDCWD, path_of_descriptor(descriptor).c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    throw_errno();
  listed_ = true;
  if (std::rename(name_.c_str(), target.c_str()) != 0) throw_errno();
  listed_ = false;
}

void DraftFile::remove_if_abandoned(const std::filesystem::path& name) {
  const int descriptor = open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(name.c_str());
  close(descriptor);
}

}  // namespace gimbal::detail
