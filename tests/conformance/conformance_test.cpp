#include <gimbal/conformance/conformance.hpp>

#include <iostream>

#include "support.hpp"

namespace gimbal {
namespace {

using Conformance = testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(Conformance, Passes) {
  const auto& [backend, group] = GetParam();
  int ran = 0;
  std::string last_skip = "the group has no cases";
  try {
    conformance::run(backend, group + ".", [&](const conformance::Result& result) {
      EXPECT_NE(result.outcome, conformance::Outcome::failed) << result.name << ": " << result.message;
      if (result.outcome != conformance::Outcome::skipped) {
        ++ran;
        return;
      }
      last_skip = result.message;
      std::cout << "skipped " << result.name << ": " << result.message << "\n";
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable && error.code() != ErrorCode::unknown_backend) throw;
    last_skip = error.what();
  }
  if (ran == 0) GTEST_SKIP() << last_skip;
}

std::vector<std::string> conformance_backends() {
  std::vector<std::string> names = test::compute_backends();
  names.emplace_back("opengles");
  return names;
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         testing::Combine(testing::ValuesIn(conformance_backends()),
                                          testing::ValuesIn(conformance::groups())),
                         [](const auto& tested) {
                           return std::get<0>(tested.param) + "_" + std::get<1>(tested.param);
                         });

}  // namespace
}  // namespace gimbal
