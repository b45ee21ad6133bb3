#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string_view>

namespace gimbal::fuzzing {

/// Ends the program in a way that makes libFuzzer save the input.
inline void demand(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "finding: %s\n", otherwise);
  std::abort();
}

/// In the current folder.
inline void put_file(const char* name, std::string_view contents) {
  std::remove(name);  // Some file systems wait for the disk when a file is overwritten.
  demand((std::ofstream(name, std::ios::binary) << contents << std::flush).good(), "the input cannot be written");
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace gimbal::fuzzing
