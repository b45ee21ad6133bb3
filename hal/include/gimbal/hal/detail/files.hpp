#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// File access for all of Gimbal's libraries. Failures are Errors that name the file and the cause.
namespace gimbal::detail {

/// Refuses a file of more than `max_bytes` before reading any of it.
std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes);

/// Refuses a path that is a folder or lies in none, so that a long run does not end with nowhere to write.
void check_destination(const std::string& path);

/// Writes to a temporary name, syncs and renames, so that a failure or a kill leaves the old file whole.
void write_file(const std::string& path, std::span<const std::byte> contents);

}  // namespace gimbal::detail
