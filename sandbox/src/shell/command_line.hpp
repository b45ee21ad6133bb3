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
};

/// Returns nothing once it has printed the help. Throws UsageError.
std::optional<CommandLine> parse_command_line(int argc, char** argv);

}  // namespace gimbal::sandbox::detail
