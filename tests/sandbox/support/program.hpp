#pragma once

#include <gimbal/render/image.hpp>

#include <map>

namespace gimbal::test {

/// What `sandbox::run` did.
struct Outcome {
  /// The keys of one line of standard output, with strings unquoted.
  std::map<std::string, std::string> json(std::size_t line = 0) const;

  int status = 0;
  std::string out;
  std::string err;
};

Outcome run_sandbox(std::vector<std::string> arguments);

/// In levels of 255, over the colour channels.
double mean_difference(const render::Image& a, const render::Image& b);

/// Why a back end cannot open here, or nothing if it can.
std::string why_unavailable(const std::string& backend);

}  // namespace gimbal::test

#define GIMBAL_NEED_BACKEND(name) \
  if (const std::string why_not = gimbal::test::why_unavailable(name); !why_not.empty()) GTEST_SKIP() << why_not
