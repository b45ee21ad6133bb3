#include "harness.hpp"
#include "kernels_language.kernel.hpp"

#include <algorithm>
#include <numeric>

namespace gimbal::conformance {
namespace {

using Words = std::vector<std::uint32_t>;

Words scrambled_words(std::uint32_t count, std::uint32_t below) {
  Words words(count);
  for (std::uint32_t i = 0; i < count; ++i) words[i] = ((i + 1) * 2654435761U >> 8) % below;
  return words;
}

void expect_atomics(const Context& t, const decltype(language::view_atomics)& kernel, std::uint32_t count,
                    std::uint32_t values) {
  const Words inputs = scrambled_words(values, 60000);
  Words expected{0, ~0U, 0, ~0U, 0, 0, 0, 0, 0, 0};
  const auto cells = t.buffer(expected);
  const auto signed_cells = t.buffer<std::int32_t>({0, -100000});
  t.dispatch(kernel, count, t.buffer(inputs), cells, signed_cells);
  for (const std::uint32_t value : inputs) {
    expected = {expected[0] + value,
                std::min(expected[1], value),
                std::max(expected[2], value),
                expected[3] & (value | 0xffff0000),
                expected[4] | value,
                expected[5] ^ value,
                0,
                expected[0] + value,
                1,
                1};
  }
  Words found = t.device.read(cells);
  // Whichever exchange came last, each value was either taken out or left in.
  found[7] += std::exchange(found[6], 0);
  t.expect_equal(found, expected, "cell");
  t.expect_equal(t.device.read(signed_cells),
                 {500 - static_cast<int>(expected[2]), 500 - static_cast<int>(expected[1])}, "signed cell");
}

// The floats are small multiples of a quarter, so their sums are exact in any order.
template <class T, class Kernel>
void expect_collectives(const Context& t, const Kernel& kernel, std::uint32_t lanes, T shift, T scale) {
  constexpr std::uint32_t groups = 3;
  std::vector<T> inputs;
  for (const std::uint32_t word : scrambled_words(groups * lanes, 41))
    inputs.push_back((static_cast<T>(word) - shift) * scale);
  std::vector<T> totals;
  std::vector<T> scans;
  Words ranks;
  for (auto first = inputs.begin(); first != inputs.end(); first += lanes) {
    T sum = 0;
    std::uint32_t flagged = 0;
    for (auto value = first; value != first + lanes; ++value) {
      scans.push_back(std::exchange(sum, sum + *value));
      ranks.push_back(std::exchange(flagged, flagged + (*value > 0 ? 1 : 0)));
    }
    const auto [least, greatest] = std::minmax_element(first, first + lanes);
    totals.insert(totals.end(), {sum, *least, *greatest, sum, static_cast<T>(flagged)});
  }
  const auto found_totals = t.buffer<T>(totals.size());
  const auto found_scans = t.buffer<T>(scans.size());
  const auto found_ranks = t.buffer<std::uint32_t>(ranks.size());
  t.dispatch(kernel, groups, t.buffer(inputs), found_totals, found_scans, found_ranks);
  t.expect_equal(t.device.read(found_totals), totals, fmt::format("with {} lanes, total", lanes));
  t.expect_equal(t.device.read(found_scans), scans, fmt::format("with {} lanes, scan", lanes));
  t.expect_equal(t.device.read(found_ranks), ranks, fmt::format("with {} lanes, rank", lanes));
}

void expect_all_collectives(const Context& t) {
  expect_collectives<float>(t, language::float_collectives, 256, 20, 0.25F);
  expect_collectives<std::int32_t>(t, language::int_collectives, 100, 20, 1000);
  expect_collectives<std::uint32_t>(t, language::uint_collectives, 4, 0, 100'000'000);
}

uint4 control_flow_result(std::uint32_t item) {
  std::array<std::uint32_t, 4> digits{item % 7, item % 5, item % 3, 2};
  std::ranges::sort(digits);
  const std::uint32_t odd_numbers = (std::max(item % 9, 1U) + 1) / 2;
  std::uint32_t steps = 0;
  for (std::uint32_t n = item; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
  return {digits[0] * 1000 + digits[1] * 100 + digits[2] * 10 + digits[3],
          std::array{11U, 10U, 100U, 100U}[item % 4] + odd_numbers * odd_numbers * 1000, steps,
          item % 2 == 0 ? 6U : 0U};
}

}  // namespace

CONFORMANCE(kernels, structs) {
  const language::Body body{2, {{1, {2, 3, 4, 5}, {6, 7}, {8, 9, 10}}, {11, {12, 13, 14, 15}, {16, 17}, {18, 19, 20}}}};
  const auto bodies = t.buffer<language::Body>({body, body, body});
  t.dispatch(language::structs, 2, 100U, language::Settings{3, {0, 0.5F}, -1}, 200U, bodies.view(1));
  const std::vector<language::Body> found = t.device.read(bodies);
  t.expect(found[0].mass == 2, "the body before the view is unchanged");
  for (const language::Body& each : {found[1], found[2]}) {
    const auto& [first, second] = each.contacts;
    t.expect(each.mass == 6.5F, "a struct argument's members arrive");
    t.expect(first.depth == 11 && first.normal == float4{12, 13, 14, 15} && first.bodies == uint2{16, 17},
             "a struct is copied");
    t.expect(first.history[0] == 18 && first.history[2] == 19, "an array in a struct is indexed");
    t.expect(second.bodies == uint2{100, 200}, "the arguments around a struct arrive");
    t.expect(second.normal == float4{12, 13, 15, 15}, "one component is written");
  }
}

CONFORMANCE(kernels, functions_and_control_flow) {
  std::vector<uint4> expected(300);
  for (std::uint32_t item = 0; item < expected.size(); ++item)
    expected[item] = item == 3 ? uint4{} : control_flow_result(item);
  const auto results = t.buffer<uint4>(expected.size());
  t.dispatch(language::control_flow, expected.size(), results);
  t.expect_equal(t.device.read(results), expected);
}

CONFORMANCE(kernels, atomics_on_views) { expect_atomics(t, language::view_atomics, 20000, 20000); }
CONFORMANCE(kernels, atomics_on_shared_memory) { expect_atomics(t, language::shared_atomics, 1, 256); }

CONFORMANCE(kernels, collectives) {
  const std::uint32_t width = t.device.info().capabilities.subgroup_lanes;
  t.note(width == 0 ? "no subgroups" : fmt::format("subgroups of {}", width));
  expect_all_collectives(t);
}

CONFORMANCE(kernels, collectives_without_subgroups) {
  Context plain = t;
  plain.device = t.open({.subgroups = false});
  t.expect(plain.device.info().capabilities.subgroup_lanes == 0, "subgroups can be turned off");
  expect_all_collectives(plain);
}

CONFORMANCE(kernels, reads_outside_blocks) {
  Words inputs = scrambled_words(3 * 64, 1000);
  inputs[70] = 1U << 20;
  const auto rounds = t.buffer<std::uint32_t>(3);
  t.dispatch(language::outside_reads, 3, t.buffer(inputs), rounds);
  t.expect_equal(t.device.read(rounds), {7, 18, 0});
}

CONFORMANCE(kernels, barriers) {
  std::vector<float4> inputs(3 * 256);
  std::vector<float4> expected(inputs.size());
  for (std::uint32_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = {static_cast<float>(i), 1, 2, -static_cast<float>(i)};
    expected[i / 256 * 256 + i % 16 * 16 + i % 256 / 16] = inputs[i];
  }
  const auto values = t.buffer(inputs);
  t.dispatch(language::tiles, 3, values);
  t.expect_equal(t.device.read(values), expected);
}

CONFORMANCE(kernels, twelve_views) {
  std::vector<std::int32_t> inputs(13);
  std::iota(inputs.begin(), inputs.end(), 1);
  const auto x = t.buffer(inputs);
  const auto sums = t.buffer<std::int32_t>(2);
  const auto run = [&] {
    t.dispatch(language::twelve_views, 2, x, x.view(1), x.view(2), x.view(3), x.view(4), x.view(5), x.view(6),
               x.view(7), x.view(8), x.view(9), x.view(10), sums);
  };
  if (t.device.info().limits.views < 12) {
    t.note("refused");
    return t.expect_error(ErrorCode::limit_exceeded, "views", run);
  }
  run();
  t.expect_equal(t.device.read(sums), {506, 506 + 66});
}

}  // namespace gimbal::conformance
