#pragma once

#include <filesystem>
#include <string>

// For Gimbal's own sources. Paths are UTF-8 everywhere, whereas Windows opens a narrow name by its code page.
namespace gimbal {

inline std::filesystem::path utf8_path(std::string_view text) { return std::u8string(text.begin(), text.end()); }

inline std::string utf8_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace gimbal
