#pragma once

#include <string_view>

namespace gimbal::cli {

inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;

/// Registers `gimbal NAME`. `run` gets those two words as argv[0], and returns the exit status or throws.
struct Command {
  Command(std::string_view name, std::string_view summary, int (*run)(int argc, char** argv));
};

}  // namespace gimbal::cli
