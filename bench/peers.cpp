#include "harness.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <gimbal/hal/detail/fail.hpp>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <cstring>
#include <filesystem>

extern char** environ;

namespace gimbal::bench {
namespace {

using TemporaryFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::vector<std::string> lines_of(const TemporaryFile& file) {
  std::rewind(file.get());
  std::vector<std::string> lines(1);
  for (int letter = 0; (letter = std::fgetc(file.get())) != EOF;) {
    if (letter != '\n')
      lines.back() += static_cast<char>(letter);
    else if (!lines.back().empty())
      lines.emplace_back();
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

/// Runs a command without a shell and returns its lines of output. A failure throws its last line of errors.
std::vector<std::string> output_of(std::vector<std::string> command) {
  const TemporaryFile output(std::tmpfile(), std::fclose);
  const TemporaryFile errors(std::tmpfile(), std::fclose);
  if (!output || !errors) fail(ErrorCode::io, "no temporary file: {}", std::strerror(errno));
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(errors.get()), STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) fail(ErrorCode::io, "cannot start {}: {}", command[0], std::strerror(failure));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0) return lines_of(output);
  if (WIFSIGNALED(status)) fail(ErrorCode::io, "it ended with signal {}", WTERMSIG(status));
  const std::vector<std::string> said = lines_of(errors);
  throw Error(ErrorCode::io, said.empty() ? fmt::format("it ended with status {}", WEXITSTATUS(status)) : said.back());
}

}  // namespace

Peers::Peers(std::string folder) : folder_(std::move(folder)) {
  if (!folder_.empty()) return;
  std::error_code unknown;  // Then each peer is reported as missing.
  folder_ = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() / "lib/gimbal/peers";
}

Peers::Figures Peers::run(const std::string& program, const std::vector<std::string>& arguments) const {
  const std::string path = folder_ + "/" + program;
  if (!std::filesystem::exists(path)) throw Error(ErrorCode::io, path + " was not built");
  std::vector<std::string> command{path};
  if (program.ends_with(".py")) command.insert(command.begin(), "python3");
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
