#include <fmt/core.h>
#include <gimbal/hal/detail/progress.hpp>

#include <algorithm>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace gimbal::detail {

ProgressLine::ProgressLine() : visible_(isatty(fileno(stderr)) != 0) {}

ProgressLine::~ProgressLine() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::show(double share, std::string_view text) const {
  if (!visible_) return;
  const double done = std::clamp(share, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(done * 30), '=');
  fmt::print(stderr, "\r[{:<30}] {:3.0f}%  {}\033[K", bar, done * 100, text);
}

}  // namespace gimbal::detail
