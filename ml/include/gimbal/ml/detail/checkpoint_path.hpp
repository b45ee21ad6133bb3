#pragma once

#include <functional>
#include <string>

namespace gimbal::ml::detail {

/// Where a command's checkpoints go, given its --save and --resume, either of which may be empty.
class CheckpointPath {
public:
  /// Writes a checkpoint to the path that it is given.
  using Writer = std::function<void(const std::string&)>;

  CheckpointPath(std::string save, const std::string& resume);

  /// Warns if --save names the file of another run.
  void announce() const;
  /// Does nothing without --save. Unless it is the `last`, a failure to write is only a warning.
  void save(bool last, const Writer& write);
  /// Saves after Ctrl-C, and returns the path. That is a new name if --save has none, or one that is not this run's.
  std::string save_interrupted(const Writer& write) const;

private:
  std::string path_;
  bool holds_another_run_;
};

/// Warns if a run will replace this file, which is no checkpoint of its own. Empty is allowed.
void warn_of_replacing(const std::string& path);

}  // namespace gimbal::ml::detail
