#include "harness.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/process.hpp>
#include <gimbal/support/system.hpp>
#include <nlohmann/json.hpp>

namespace gimbal::bench {
namespace {

using gimbal::detail::Process;

/// The lines that are not empty.
std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (!line.empty()) lines.emplace_back(line);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return lines;
}

/// Runs a command and returns its lines of output. A failure throws its last line of errors.
std::vector<std::string> output_of(const std::vector<std::string>& command) {
  Process::Ending ending;
  try {
    ending = Process(command, Process::CtrlC::shared).finish();
  } catch (const std::system_error& error) {
    fail(ErrorCode::io, "cannot start {}: {}", command[0], error.code().message());
  }
  if (ending.failure.empty()) return lines_of(ending.output);

  const std::vector<std::string> said = lines_of(ending.errors);
  throw Error(ErrorCode::io, said.empty() ? ending.failure : said.back());
}

}  // namespace

Peers::Peers(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) folder_ = utf8_text(gimbal::detail::program_folder().parent_path() / "lib/gimbal/peers");
}

Peers::Figures Peers::run(const std::string& program, const std::vector<std::string>& arguments) const {
  const bool script = program.ends_with(".py");
  const std::string path = fmt::format("{}/{}{}", folder_, program, script ? "" : gimbal::detail::program_suffix);
  if (!gimbal::detail::file_exists(path)) throw Error(ErrorCode::io, path + " was not built");
  std::vector<std::string> command{path};
  if (script) command.emplace(command.begin(), gimbal::detail::python_program);
  command.insert(command.end(), arguments.begin(), arguments.end());

  Figures figures;
  for (const std::string& line : output_of(command)) {
    const auto object = nlohmann::json::parse(line, nullptr, false);
    if (!object.is_object()) continue;  // Libraries print what they like.
    figures.emplace(object.at("key").get<std::string>(),
                    Peer{object.at("peer").get<std::string>(), object.at("value").get<double>()});
  }
  if (figures.empty()) throw Error(ErrorCode::io, "it printed no figure");
  return figures;
}

std::optional<Peer> Peers::best(const std::string& program, const std::vector<std::string>& arguments,
                                const std::string& key, bool higher_is_better) {
  const auto [entry, is_new] = figures_.try_emplace({program, arguments});
  Figures& figures = entry->second;
  if (is_new) {
    note("peer " + program);
    try {
      figures = run(program, arguments);
    } catch (const std::exception& error) {
      note(fmt::format("peer {} cannot run: {}", program, error.what()));
    }
  }

  std::optional<Peer> best;
  for (const auto& [its_key, peer] : figures)
    if (its_key == key && (!best || (peer.value > best->value) == higher_is_better)) best = peer;
  if (!best && !figures.empty()) note(fmt::format("peer {} gave no figure for '{}'", program, key));
  return best;
}

}  // namespace gimbal::bench
