#pragma once

#include <gimbal/hal/detail/paths.hpp>

#include <cstdio>

// All that the hal asks of the operating system beyond the standard library.
namespace gimbal::hal::detail {

#ifdef _WIN32
inline constexpr std::string_view module_suffix = ".dll";
inline constexpr char path_list_separator = ';';
#else
inline constexpr std::string_view module_suffix = ".so";
inline constexpr char path_list_separator = ':';
#endif

/// Empty if unset.
std::string environment(const char* name);
/// The folder of the library, or program, that holds the hal.
std::filesystem::path own_folder();
/// The user's folder for caches; empty if there is none.
std::filesystem::path user_cache_folder();
/// Loads a library for good and finds a symbol in it. Throws ErrorCode::unavailable.
void* load_symbol(const std::filesystem::path& library, const std::string& symbol);
/// Opens a file of bytes, as `fopen` does.
std::FILE* open_file(const std::filesystem::path& path, bool write);
/// Puts a flushed file on the disk. Returns false and sets errno on failure.
bool sync_file(std::FILE* file);

}  // namespace gimbal::hal::detail
