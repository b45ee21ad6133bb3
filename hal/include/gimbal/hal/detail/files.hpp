#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

// File access for all of Gimbal's libraries. Failures are Errors that name the file and the cause.
namespace gimbal::detail {

/// Refuses a file of more than `max_bytes` before reading any of it.
std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes);

/// Writes to a temporary name, syncs and renames, so that a failure or a kill leaves the old file whole.
void write_file(const std::string& path, std::span<const std::byte> contents);
/// The same for contents that need not fit in memory: `next_part` is asked until it gives an empty one.
void write_file_in_parts(const std::string& path, const std::function<std::span<const std::byte>()>& next_part);

/// Throws if `path` is a folder or lies in none, so that a mistyped path shows before the work. Empty is allowed.
void check_destination(const std::string& path);
/// The full path of the first of NAME-001.EXTENSION, NAME-002.EXTENSION and so on that is not in the current folder.
std::string unused_file_name(std::string_view name, std::string_view extension);

}  // namespace gimbal::detail
