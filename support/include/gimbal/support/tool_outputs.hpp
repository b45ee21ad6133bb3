#pragma once

#include <gimbal/support/fail.hpp>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

// How kernelc and the shader tool write their files.
namespace gimbal::tools {

/// An output that has not changed keeps its date, so that what includes it is not built again.
inline void write_if_changed(const std::string& path, const std::string& text) {
  if (std::ifstream old(path, std::ios::binary); old && std::string(std::istreambuf_iterator<char>(old), {}) == text)
    return;
  if (std::ofstream(path, std::ios::binary) << text << std::flush) return;
  std::remove(path.c_str());
  fail(ErrorCode::io, "{}: error: the file cannot be written", path);
}

/// Writes STEM.d, which tells the build that STEM.cpp was made from `sources`.
inline void write_depfile(const std::string& stem, const std::vector<std::string>& sources) {
  std::string rule;
  const auto append_escaped = [&rule](std::string_view path) {
    for (const char letter : path) {
      if (letter == ' ' || letter == '#') rule += '\\';
      if (letter == '$') rule += '$';
      rule += letter;
    }
  };
  append_escaped(stem + ".cpp");
  rule += ':';
  for (const std::string& source : sources) {
    rule += ' ';
    append_escaped(source);
  }
  write_if_changed(stem + ".d", rule + '\n');
}

}  // namespace gimbal::tools
