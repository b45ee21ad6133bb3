#pragma once

#include <fmt/format.h>
#include <gimbal/support/console.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/numbers.hpp>

#include <CLI/CLI.hpp>

// For Gimbal's own sources: what all commands hold their flags to. A mistake is a CLI::ValidationError.
namespace gimbal::detail {

/// For `Option::transform`. CLI11 alone would read 010 as octal, refuse 2e6, and wrap -1 around.
inline CLI::Validator count_between(std::uint64_t low, std::uint64_t high) {
  return {[=](std::string& text) {
            std::optional<std::uint64_t> count = parse_count(text.substr(text.starts_with('+') ? 1 : 0));
            if (std::uint64_t value = 0; text.starts_with("0x") && CLI::detail::lexical_cast(text, value))
              count = value;
            if (!count || *count < low || *count > high) {
              return fmt::format("'{:.100}' is not a whole number from {} to {}", text, low,
                                 high == UINT64_MAX ? "2^64 - 1" : std::to_string(high));
            }
            text = std::to_string(*count);
            return std::string();
          },
          ""};
}

/// For `Option::check`: a real number, which NaN is not.
inline CLI::Validator amount_between(double low, double high) {
  return {[=](const std::string& text) {
            double value = 0;
            if (CLI::detail::lexical_cast(text, value) && value >= low && value <= high) return std::string();
            return fmt::format("'{:.100}' is not a number from {:g} to {:g}", text, low, high);
          },
          ""};
}

/// Adds a flag that names a file. An empty name, as a script's unset variable gives, must not pass for no flag.
inline CLI::Option* add_file_flag(CLI::App& app, const std::string& flag, std::string& path, const std::string& help,
                                  const std::string& shown_as = "F") {
  const CLI::Validator named([](const std::string& text) { return text.empty() ? "the name is empty" : ""; }, "");
  return app.add_option(flag, path, help)->type_name(shown_as)->check(named);
}

/// Adds --trace, which every command that runs a device has.
inline void add_trace_flag(CLI::App& app, std::string& path) {
  add_file_flag(app, "--trace", path, "Write a trace that Perfetto opens", "F.json");
}

/// A file of a command, with the flag that names it. The path is empty if the flag was not given.
struct FlaggedFile {
  std::string_view flag;
  std::string path;
};

/// Refuses a command that would write one of its files over another, or over one that it reads. Only a resumed
/// checkpoint may also be saved to.
inline void check_files_apart(std::vector<FlaggedFile> read, const std::vector<FlaggedFile>& written) {
  for (const FlaggedFile& file : written) {
    for (const FlaggedFile& other : read) {
      if (!same_file(file.path, other.path) || (other.flag == "--resume" && file.flag == "--save")) continue;
      throw CLI::ValidationError(fmt::format("{} is named twice, by {} and {}; each needs a file of its own", file.path,
                                             other.flag, file.flag));
    }
    read.push_back(file);
  }
}

}  // namespace gimbal::detail
