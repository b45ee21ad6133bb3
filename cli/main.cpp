#include <fmt/format.h>
#include <gimbal/hal/error.hpp>
#include <gimbal/support/console.hpp>

#include <algorithm>
#include <array>
#include <map>

#include "command.hpp"

namespace gimbal::cli {
namespace {

struct Entry {
  std::string_view summary;
  int (*run)(int, char**);
};

std::map<std::string_view, Entry>& commands() {
  static std::map<std::string_view, Entry> all;
  return all;
}

std::string usage() {
  std::string text = "Usage: gimbal COMMAND [OPTIONS]\n\nCommands:\n";
  for (const auto& [name, entry] : commands()) text += fmt::format("  {:<13}{}\n", name, entry.summary);
  return text + "\n'gimbal COMMAND --help' lists a command's options.";
}

int run_program(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "help" && argc == 3) {
    std::string flag = "--help";
    return run_program(argc, std::array{argv[0], argv[2], flag.data()}.data());
  }

  if (first == "--help" || first == "-h" || first == "help") {
    detail::print_line(usage());
    return 0;
  }

  if (first == "--version") {
    detail::print_line(fmt::format("gimbal {}", GIMBAL_VERSION));
    return 0;
  }

  // Options may also stand before the command, as in `gimbal --json devices`.
  char** const end = argv + argc;
  char** const word = !first.starts_with('-')
                          ? argv + 1
                          : std::find_if(argv + 1, end, [](const char* text) { return commands().contains(text); });
  if (word >= end || !commands().contains(*word)) {
    if (word < end) detail::tell(fmt::format("gimbal: there is no command '{}'\n", *word));
    detail::tell(usage());
    return exit_usage;
  }

  std::rotate(argv + 1, word, word + 1);
  const Entry& entry = commands().at(argv[1]);
  std::string name = fmt::format("gimbal {}", argv[1]);
  argv[1] = name.data();
  return entry.run(argc - 1, argv + 1);
}

}  // namespace

Command::Command(std::string_view name, std::string_view summary, int (*run)(int, char**)) {
  commands()[name] = {summary, run};
}

}  // namespace gimbal::cli

int main(int argc, char** argv) {
  using namespace gimbal;
  try {
    return detail::exit_status(cli::run_program(argc, argv));
  } catch (const Error& error) {
    detail::tell(fmt::format("gimbal: {}", error.what()));
    return error.code() == ErrorCode::unknown_backend ? cli::exit_usage : cli::exit_failure;
  } catch (const std::exception& error) {
    detail::tell(fmt::format("gimbal: {}", error.what()));
    return cli::exit_failure;
  }
}
