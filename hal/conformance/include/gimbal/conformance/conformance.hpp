#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// The one suite that every back end must pass.
namespace gimbal::conformance {

/// A case is skipped only where the device lacks what it needs.
enum class Outcome { passed, failed, skipped };

/// How one case ended.
struct Result {
  std::string name;  ///< "group.case".
  Outcome outcome = Outcome::passed;
  std::string message;  ///< Why it failed or was skipped, or what a pass covered.
};

/// In the order in which a new back end can make them pass.
std::vector<std::string> groups();

/// Runs the cases whose names start with `prefix`, with validation on. Throws if the back end cannot be opened.
void run(std::string_view backend, std::string_view prefix, const std::function<void(const Result&)>& report);

}  // namespace gimbal::conformance
