#include <fmt/core.h>
#include <gimbal/hal/error.hpp>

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

void print_usage(std::FILE* stream) {
  fmt::print(stream, "Usage: gimbal COMMAND [OPTIONS]\n\nCommands:\n");
  for (const auto& [name, entry] : commands()) fmt::print(stream, "  {:<13}{}\n", name, entry.summary);
  fmt::print(stream, "\n'gimbal COMMAND --help' lists a command's options.\n");
}

int run_program(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "help" && argc == 3) {
    std::string flag = "--help";
    return run_program(argc, std::array{argv[0], argv[2], flag.data()}.data());
  }
  if (first == "--help" || first == "-h" || first == "help") {
    print_usage(stdout);
    return 0;
  }
  if (first == "--version") {
    fmt::print("gimbal {}\n", GIMBAL_VERSION);
    return 0;
  }
  // Options may also stand before the command, as in `gimbal --json devices`.
  char** const end = argv + argc;
  char** const word = !first.starts_with('-')
                          ? argv + 1
                          : std::find_if(argv + 1, end, [](const char* text) { return commands().contains(text); });
  if (word >= end || !commands().contains(*word)) {
    if (word < end) fmt::print(stderr, "gimbal: there is no command '{}'\n\n", *word);
    print_usage(stderr);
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
    return cli::run_program(argc, argv);
  } catch (const Error& error) {
    fmt::print(stderr, "gimbal: {}\n", error.what());
    return error.code() == ErrorCode::unknown_backend ? cli::exit_usage : cli::exit_failure;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gimbal: {}\n", error.what());
    return cli::exit_failure;
  }
}
