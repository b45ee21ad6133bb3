#include "system.hpp"

#include <gimbal/hal/detail/fail.hpp>

#include <cstdlib>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <io.h>
#include <windows.h>
#else
#include <dlfcn.h>
#include <unistd.h>
#endif

namespace gimbal::hal::detail {

#ifdef _WIN32

std::string environment(const char* name) {
  const wchar_t* value = _wgetenv(utf8_path(name).c_str());
  return value != nullptr ? utf8_text(value) : "";
}

std::filesystem::path own_folder() {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<LPCWSTR>(&own_folder), &self);
  std::wstring path(32768, L'\0');
  path.resize(GetModuleFileNameW(self, path.data(), static_cast<DWORD>(path.size())));
  return std::filesystem::path(path).parent_path();
}

std::filesystem::path user_cache_folder() { return utf8_path(environment("LOCALAPPDATA")); }

void* load_symbol(const std::filesystem::path& library, const std::string& symbol) {
  const HMODULE handle = LoadLibraryW(library.c_str());
  const FARPROC address = handle != nullptr ? GetProcAddress(handle, symbol.c_str()) : nullptr;
  if (address == nullptr) {
    const std::string cause = std::system_category().message(static_cast<int>(GetLastError()));
    fail(ErrorCode::unavailable, "{}: {}", utf8_text(library), cause);
  }
  return reinterpret_cast<void*>(address);
}

std::FILE* open_file(const std::filesystem::path& path, bool write) {
  return _wfopen(path.c_str(), write ? L"wb" : L"rb");
}

bool sync_file(std::FILE* file) { return _commit(_fileno(file)) == 0; }

#else

namespace {

std::filesystem::path find_own_folder() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&own_folder), &self) == 0) return {};
  std::error_code ignored;
  return std::filesystem::absolute(self.dli_fname, ignored).parent_path();
}

// The loader's path may be relative, so it is resolved before the program can change its working folder.
const std::filesystem::path folder_at_load = own_folder();

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path own_folder() {
  static const std::filesystem::path folder = find_own_folder();
  return folder;
}

std::filesystem::path user_cache_folder() {
  if (const std::string cache = environment("XDG_CACHE_HOME"); !cache.empty()) return cache;
  const std::string home = environment("HOME");
  return home.empty() ? home : home + "/.cache";
}

void* load_symbol(const std::filesystem::path& library, const std::string& symbol) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr;
  if (address == nullptr) fail(ErrorCode::unavailable, "{}", dlerror());
  return address;
}

std::FILE* open_file(const std::filesystem::path& path, bool write) {
  return std::fopen(path.c_str(), write ? "wb" : "rb");
}

bool sync_file(std::FILE* file) { return fsync(fileno(file)) == 0; }

#endif

}  // namespace gimbal::hal::detail
