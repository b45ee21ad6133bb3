#include "program.hpp"

#include <gtest/gtest.h>
#include <gimbal/sandbox/sandbox.hpp>
#include <nlohmann/json.hpp>

#include <sstream>

namespace gimbal::test {

std::map<std::string, std::string> Outcome::json(std::size_t line) const {
  std::istringstream lines(out);
  std::string text;
  for (std::size_t i = 0; i <= line; ++i) std::getline(lines, text);
  const auto object = nlohmann::json::parse(text);
  std::map<std::string, std::string> values;
  for (const auto& item : object.items())
    values[item.key()] = item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
  return values;
}

Outcome run_sandbox(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "demo");
  std::vector<char*> argv;
  argv.reserve(arguments.size());
  for (std::string& argument : arguments) argv.push_back(argument.data());
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status = sandbox::run(static_cast<int>(argv.size()), argv.data());
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

double mean_difference(const render::Image& a, const render::Image& b) {
  if (a.width != b.width || a.height != b.height) return 255;
  double sum = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) sum += i % 4 == 3 ? 0 : std::abs(a.pixels[i] - b.pixels[i]);
  return sum / (3.0 * a.width * a.height);
}

std::string why_unavailable(const std::string& backend) {
  try {
    hal::Device::open({.backend = backend});
    return {};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::unknown_backend) throw;
    return error.what();
  }
}

}  // namespace gimbal::test
