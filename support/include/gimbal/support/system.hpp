#pragma once

#include <gimbal/support/paths.hpp>

#include <cstdio>
#include <span>

// The system layer: with interrupt.hpp and process.hpp, all that Gimbal's libraries ask of the operating system beyond
// the standard library. support/src/system has one implementation for POSIX and one for Windows.
namespace gimbal::detail {

#ifdef _WIN32
inline constexpr std::string_view module_suffix = ".dll";
inline constexpr std::string_view program_suffix = ".exe";
inline constexpr std::string_view python_program = "python";
inline constexpr char path_list_separator = ';';
#else
inline constexpr std::string_view module_suffix = ".so";  // CMake names modules so on macOS too.
inline constexpr std::string_view program_suffix{};
inline constexpr std::string_view python_program = "python3";
inline constexpr char path_list_separator = ':';
#endif

/// Whether this is a WebAssembly build, which has one thread and starts no other program.
#ifdef __EMSCRIPTEN__
inline constexpr bool in_browser = true;
#else
inline constexpr bool in_browser = false;
#endif

/// A variable's value, or empty if it is unset.
std::string environment(const char* name);
/// The folder of the library, or program, that holds the hal.
std::filesystem::path own_folder();
/// The folder of the running program; empty if the system does not tell.
std::filesystem::path program_folder();
/// The user's folder for caches; empty if there is none.
std::filesystem::path user_cache_folder();
/// The user's folder for settings; empty if there is none.
std::filesystem::path user_config_folder();
/// Loads a library for good and finds a symbol in it. Throws ErrorCode::unavailable.
void* load_symbol(const std::filesystem::path& library, const std::string& symbol);
/// Whether standard error is a terminal that understands escape sequences.
bool errors_go_to_terminal();

/// Opens a file to read its bytes. Returns null and sets errno on failure.
std::FILE* open_to_read(const std::filesystem::path& path);

/// A file that is being written, and is removed unless `rename` succeeds. Failures throw std::system_error.
class DraftFile {
public:
  /// Unless `for_others` is set, so that another program can write it by its name, the draft does not survive a kill
  /// on a file system that can arrange that.
  DraftFile(std::filesystem::path name, bool for_others);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  void write(std::span<const std::byte> bytes);
  /// Puts the file on the disk, and then in the place of `target`, whose permissions it takes.
  void rename(const std::filesystem::path& target);
  const std::filesystem::path& name() const { return name_; }

  /// Removes the draft of that name, unless a running program is writing it.
  static void remove_if_abandoned(const std::filesystem::path& name);

private:
  std::filesystem::path name_;
  std::intptr_t handle_ = -1;
  bool listed_ = false;  ///< The folder holds `name_`, and would still after a kill.
};

}  // namespace gimbal::detail
