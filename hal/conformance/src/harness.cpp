#include "harness.hpp"

#include <gimbal/conformance/conformance.hpp>

#include <cmath>
#include <map>
#include <mutex>

namespace gimbal::conformance {
namespace {

constexpr std::array<std::string_view, 10> group_names{"buffers", "dispatch", "commands", "errors",   "kernels",
                                                       "limits",  "native",   "textures", "graphics", "sharing"};

using CaseBody = void (*)(const Context&);

std::map<std::pair<Group, std::string_view>, CaseBody>& all_cases() {
  static std::map<std::pair<Group, std::string_view>, CaseBody> cases;
  return cases;
}

/// Ends a case early. It is no std::exception, so that a case's own handlers pass it on.
struct Verdict {
  Outcome outcome;
  std::string message;
};

/// Drivers may report from threads of their own.
struct ValidationLog {
  std::mutex mutex;
  std::string first;
};

Verdict run_case(Group group, CaseBody body, const Context& context) {
  try {
    if ((group == Group::textures || group == Group::graphics) && !context.device.info().render)
      context.skip("the device does not render");
    context.notes.clear();
    body(context);
    context.device.wait();
    return {Outcome::passed, context.notes};
  } catch (const Verdict& verdict) {
    return verdict;
  } catch (const std::exception& error) {
    return {Outcome::failed, fmt::format("unexpected error: {}", error.what())};
  }
}

}  // namespace

Case::Case(Group group, std::string_view name, void (*body)(const Context&)) { all_cases()[{group, name}] = body; }

hal::Device Context::open(hal::DeviceDesc desc) const {
  if (desc.backend.empty()) desc.backend = backend;
  desc.validate = true;
  if (!desc.log) desc.log = log;
  return hal::Device::open(desc);
}

void Context::skip(const std::string& reason) const { throw Verdict{Outcome::skipped, reason}; }

void Context::fail(const std::string& message, Where where) const {
  const std::string_view path = where.file_name();
  throw Verdict{Outcome::failed, fmt::format("{}:{}: {}", path.substr(path.rfind('/') + 1), where.line(), message)};
}

void Context::expect(bool holds, std::string_view what, Where where) const {
  if (!holds) fail(fmt::format("expected that {}", what), where);
}

void Context::expect_near(double actual, double expected, double tolerance, std::string_view what, Where where) const {
  if (actual == expected || std::abs(actual - expected) <= tolerance) return;
  fail(fmt::format("{} is {}, not within {} of {}", what, actual, tolerance, expected), where);
}

void Context::expect_error(ErrorCode code, std::string_view words, const std::function<void()>& action,
                           Where where) const {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string_view::npos) return;
    fail(fmt::format("expected error {} with \"{}\", got error {}: {}", static_cast<int>(code), words,
                     static_cast<int>(error.code()), error.what()),
         where);
  }
  fail(fmt::format("expected an error with \"{}\", got none", words), where);
}

std::vector<std::string> groups() { return {group_names.begin(), group_names.end()}; }

void run(std::string_view backend, std::string_view prefix, const std::function<void(const Result&)>& report) {
  ValidationLog validation;
  Context context{.backend = std::string(backend)};
  context.log = [&validation](std::string_view message) {
    const std::lock_guard lock(validation.mutex);
    if (validation.first.empty()) validation.first = message;
  };
  try {
    context.device = context.open({.render = true});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    context.device = context.open();
  }
  context.backend = fmt::format("{}:{}", context.device.info().backend, context.device.info().index);

  for (const auto& [key, body] : all_cases()) {
    const std::string name = fmt::format("{}.{}", group_names[static_cast<std::size_t>(key.first)], key.second);
    if (!name.starts_with(prefix)) continue;
    Verdict verdict = run_case(key.first, body, context);
    const std::lock_guard lock(validation.mutex);
    if (const std::string message = std::exchange(validation.first, {}); !message.empty())
      verdict = {Outcome::failed, fmt::format("validation: {} {}", message, verdict.message)};
    report({name, verdict.outcome, verdict.message});
  }
}

}  // namespace gimbal::conformance
