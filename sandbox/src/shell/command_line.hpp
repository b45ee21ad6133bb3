#pragma once

#include <gimbal/sandbox/platform.hpp>

namespace gimbal::sandbox::detail {

struct CommandLine {
  Options options;
  std::optional<std::uint64_t> frames;
  std::string screenshot;
  std::string video;
  std::string trace;
  bool list = false;
  bool headless = false;
  bool json = false;
  bool fresh = false;
};

/// Returns nothing once it has printed the help. With `replays`, the first word is a recording and not a demo.
/// Throws UsageError.
std::optional<CommandLine> parse_command_line(int argc, char** argv, bool replays);

}  // namespace gimbal::sandbox::detail
