#include <fmt/format.h>
#include <gimbal/support/console.hpp>
#include <gimbal/support/system.hpp>

#include <algorithm>

namespace gimbal::detail {
namespace {

constexpr std::size_t bar_width = 30;

// In one piece, so that the lines of two threads do not mix. The stream itself remembers a failure.
void put(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace

void print_line(std::string_view text) { put(stdout, std::string(text) + '\n'); }
void tell(std::string_view text) { put(stderr, std::string(text) + '\n'); }

int exit_status(int status) {
  std::fflush(stdout);
  if (std::ferror(stdout) != 0) tell("error: standard output could not be written, so some of it is lost");
  const bool lost = std::ferror(stdout) != 0 || std::ferror(stderr) != 0;

  std::clearerr(stdout);
  std::clearerr(stderr);
  return status == 0 && lost ? 1 : status;
}

ProgressLine::ProgressLine() : visible_(errors_go_to_terminal()) {}

ProgressLine::~ProgressLine() {
  if (visible_) put(stderr, "\r\033[K");
}

void ProgressLine::show(double share, std::string_view text) const {
  if (!visible_) return;
  const double done = std::clamp(share, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(done * bar_width), '=');
  put(stderr, fmt::format("\r[{:<{}}] {:3.0f}%  {}\033[K", bar, bar_width, done * 100, text));
}

}  // namespace gimbal::detail
