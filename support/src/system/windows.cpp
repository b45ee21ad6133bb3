// Folders, libraries and files on Windows.
#include <windows.h>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/system.hpp>

#include <algorithm>

namespace gimbal::detail {
namespace {

/// Null is the program.
std::filesystem::path folder_of(HMODULE module) {
  constexpr std::size_t longest_path = 32768;
  std::wstring path(longest_path, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), static_cast<DWORD>(path.size())));
  return std::filesystem::path(path).parent_path();
}

[[noreturn]] void throw_last_error() {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

HANDLE as_handle(std::intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

/// Sets whether Windows deletes a file when it is closed, as it is when the program is killed.
bool delete_on_close(HANDLE file, bool on) {
  FILE_DISPOSITION_INFO disposition{static_cast<BOOLEAN>(on)};
  return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition) != 0;
}

}  // namespace

std::string environment(const char* name) {
  const wchar_t* value = _wgetenv(utf8_path(name).c_str());
  return value != nullptr ? utf8_text(value) : "";
}

std::filesystem::path own_folder() {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<LPCWSTR>(&own_folder), &self);
  return folder_of(self);
}

std::filesystem::path program_folder() { return folder_of(nullptr); }

std::filesystem::path user_cache_folder() { return utf8_path(environment("LOCALAPPDATA")); }
std::filesystem::path user_config_folder() { return utf8_path(environment("APPDATA")); }

void* load_symbol(const std::filesystem::path& library, const std::string& symbol) {
  // The libraries that a module needs may lie beside it, beside the program or on the PATH.
  const HMODULE handle = LoadLibraryExW(std::filesystem::absolute(library).make_preferred().c_str(), nullptr,
                                        LOAD_WITH_ALTERED_SEARCH_PATH);
  const HMODULE loaded = handle != nullptr ? handle : LoadLibraryW(library.c_str());
  const FARPROC address = loaded != nullptr ? GetProcAddress(loaded, symbol.c_str()) : nullptr;
  if (address != nullptr) return reinterpret_cast<void*>(address);

  const DWORD error = GetLastError();
  fail(ErrorCode::unavailable, "{}: {}", utf8_text(library),
       error == ERROR_MOD_NOT_FOUND ? "a DLL that it needs is neither beside the program nor on the PATH"
                                    : std::system_category().message(static_cast<int>(error)));
}

bool errors_go_to_terminal() {
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) != 0 && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::FILE* open_to_read(const std::filesystem::path& path) { return _wfopen(path.c_str(), L"rb"); }

DraftFile::DraftFile(std::filesystem::path name, bool for_others) : name_(std::move(name)) {
  // Another program could not open a file that is held with the right to delete it.
  HANDLE file = CreateFileW(name_.c_str(), GENERIC_WRITE | (for_others ? 0 : DELETE),
                            FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) throw_last_error();
  handle_ = reinterpret_cast<std::intptr_t>(file);
  listed_ = for_others || !delete_on_close(file, true);
}

DraftFile::~DraftFile() {
  if (as_handle(handle_) != INVALID_HANDLE_VALUE) CloseHandle(as_handle(handle_));
  if (listed_) DeleteFileW(name_.c_str());
}

void DraftFile::write(std::span<const std::byte> bytes) {
  constexpr std::size_t largest_write = 1U << 24;
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), largest_write));
    if (WriteFile(as_handle(handle_), bytes.data(), size, &count, nullptr) == 0) throw_last_error();
  }
}

void DraftFile::rename(const std::filesystem::path& target) {
  if (FlushFileBuffers(as_handle(handle_)) == 0) throw_last_error();
  if (!listed_ && !delete_on_close(as_handle(handle_), false)) throw_last_error();
  listed_ = true;
  CloseHandle(as_handle(handle_));
  handle_ = reinterpret_cast<std::intptr_t>(INVALID_HANDLE_VALUE);

  // A virus scanner or an indexer holds a new file open for a moment.
  constexpr int tries = 20;
  constexpr DWORD pause_milliseconds = 50;
  for (int left = tries; MoveFileExW(name_.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) == 0; --left) {
    if (left == 0 || (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION))
      throw_last_error();
    Sleep(pause_milliseconds);
  }
  listed_ = false;
}

// A live draft is open, and so cannot be deleted.
void DraftFile::remove_if_abandoned(const std::filesystem::path& name) { DeleteFileW(name.c_str()); }

}  // namespace gimbal::detail
