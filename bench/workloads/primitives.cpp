#include "workload.hpp"

#include <gimbal/compute/compute.hpp>

#include <numeric>

namespace gimbal::bench {
namespace {

using WordArray = compute::Array<std::uint32_t>;

/// `bytes_each` is what a run reads and writes for each word.
std::vector<std::uint32_t> primitive_input(Trial& trial, double bytes_each) {
  const auto cost = [=](double words) { return Cost{.view_bytes = 4 * words, .bytes = bytes_each * words}; };
  return random_words(trial.fit(trial.small ? 1U << 17 : 1U << 26, cost), 1);
}

void report_primitive(Trial& trial, const std::string& key, const Timing& timing, bool verified, std::size_t words,
                      double bytes_each) {
  trial.report({.value = timing.device * 1e3,
                .verified = verified,
                .timing = timing,
                .bytes = bytes_each * static_cast<double>(words),
                .peer = trial.on_gpu() && !trial.small ? trial.peer("cub_primitives", {}, key) : std::nullopt,
                .figures = {{"words", words}}});
}

void run_reduce(Trial& trial) {
  const std::vector<std::uint32_t> data = primitive_input(trial, 4);
  const WordArray x(trial.device, data), total(trial.device, 1);
  const Timing timing = trial.time([&](hal::Commands& commands) { sum(commands, total, x); }, trial.on_gpu() ? 20 : 1);
  report_primitive(trial, "reduce", timing, total.read()[0] == std::accumulate(data.begin(), data.end(), 0U),
                   data.size(), 4);
}

void run_scan(Trial& trial) {
  std::vector<std::uint32_t> data = primitive_input(trial, 8);
  const WordArray x(trial.device, data), y(trial.device, data.size());
  const Timing timing =
      trial.time([&](hal::Commands& commands) { exclusive_scan(commands, y, x); }, trial.on_gpu() ? 20 : 1);
  std::exclusive_scan(data.begin(), data.end(), data.begin(), 0U);
  report_primitive(trial, "scan", timing, y.read() == data, data.size(), 8);
}

std::uint64_t pair_hash(std::uint64_t key, std::uint64_t place) {
  const std::uint64_t mixed = (key << 32 | place) * 0x9E3779B97F4A7C15;
  return (mixed ^ (mixed >> 29)) * 0xBF58476D1CE4E5B9;
}

/// Pairs that strictly ascend, and are the input's keys with their places in some order, can only be the stable order.
bool is_stable_sort(const std::vector<std::uint32_t>& input, const std::vector<std::uint32_t>& keys,
                    const std::vector<std::uint32_t>& places) {
  bool ascending = true;
  std::uint64_t difference = 0;
  for (std::size_t i = 0; i < input.size(); ++i) {
    ascending &= i == 0 || std::pair(keys[i - 1], places[i - 1]) < std::pair(keys[i], places[i]);
    difference += pair_hash(keys[i], places[i]) - pair_hash(input[i], i);
  }
  return ascending && difference == 0;
}

void run_sort(Trial& trial) {
  const std::vector<std::uint32_t> data = primitive_input(trial, 64);
  const WordArray input(trial.device, data), keys(trial.device, data.size()), places(trial.device, data.size());
  // The sort is in place, so each run first restores the random keys. That is timed by itself and taken off.
  const auto restore = [&](hal::Commands& commands) {
    compute::assign(commands, {{keys, input}, {places, compute::element_index()}});
  };
  const Timing restoring = trial.time(restore);
  Timing timing = trial.time([&](hal::Commands& commands) {
    restore(commands);
    sort_pairs(commands, keys, places);
  });

  timing.device -= restoring.device;
  timing.wall -= restoring.device;
  // Any sort of four 8-bit passes reads and writes each pair four times.
  report_primitive(trial, "sort", timing, is_stable_sort(data, keys.read(), places.read()), data.size(), 64);
}

const Registration reduce_entry{
    {.name = "reduce", .summary = "The sum of 2^26 words", .unit = "ms", .run = run_reduce}};
const Registration scan_entry{
    {.name = "scan", .summary = "The exclusive scan of 2^26 words", .unit = "ms", .run = run_scan}};
const Registration sort_entry{
    {.name = "sort", .summary = "The stable sort of 2^26 pairs of words", .unit = "ms", .run = run_sort}};

}  // namespace
}  // namespace gimbal::bench
