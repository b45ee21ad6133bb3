#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// File access for all of Gimbal's libraries. Failures are Errors that name the file and the cause.
namespace gimbal::detail {

/// Refuses a file of more than `max_bytes` before reading any of it.
std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes);

/// Writes a draft, syncs and renames it, so that a failure or a kill leaves the old file whole.
void write_file(const std::string& path, std::span<const std::byte> contents);
/// The same for contents that need not fit in memory: `next_part` is asked until it gives an empty one.
void write_file_in_parts(const std::string& path, const std::function<std::span<const std::byte>()>& next_part);

/// A draft that another program writes, and that replaces a file in the same way. Without `commit`, nothing is left.
class ForeignDraft {
public:
  explicit ForeignDraft(const std::string& path);
  ForeignDraft(const ForeignDraft&) = delete;
  ForeignDraft& operator=(const ForeignDraft&) = delete;
  ~ForeignDraft();

  /// What the other program should write to.
  std::string name() const;
  void commit();

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Call it before the work. It throws if `path` cannot be written, and clears away the drafts that killed runs left
/// beside it. Empty is allowed.
void check_destination(const std::string& path);
/// Whether two paths lead to one file, which need not exist. Empty leads nowhere.
bool same_file(const std::string& first, const std::string& second);
/// Whether there is a file or a folder of that name.
bool file_exists(const std::string& path);
/// The full path of the first of NAME-001.EXTENSION, NAME-002.EXTENSION and so on that is not in the current folder.
std::string unused_file_name(std::string_view name, std::string_view extension);

/// Runs every step, even if some throw, so that one file that fails costs no other. It then throws the first failure,
/// having told the user of any later ones.
void attempt_all(std::initializer_list<std::function<void()>> steps);
/// For a file that will be written again: an ErrorCode::io is only a warning, since the next write may succeed.
void write_or_warn(const std::function<void()>& write);

}  // namespace gimbal::detail
