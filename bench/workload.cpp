#include "harness.hpp"

#include <algorithm>
#include <chrono>

namespace gimbal::bench {
namespace {

std::vector<Workload>& registry() {
  static std::vector<Workload> all;
  return all;
}

/// Warms up with `cold_rounds` rounds and long enough for an idle chip to raise its clock, then takes the medians.
/// `device_seconds`, if there is one, tells the device's time for the last round.
Timing time_rounds(int cold_rounds, const std::function<void()>& round, const std::function<double()>& device_seconds) {
  constexpr double warm_seconds = 0.05;
  constexpr double timed_seconds = 0.25;
  constexpr std::size_t fewest_rounds = 3;
  constexpr std::size_t most_rounds = 31;

  Timing timing;
  double last = 0;
  for (int i = 0; i < cold_rounds; ++i, ++timing.runs) last = wall_seconds(round);
  // The cold rounds may have spent their time compiling, so only a long one stands for the warm-up.
  for (double spent = last > 1 ? last : 0; spent < warm_seconds; ++timing.runs) spent += wall_seconds(round);

  std::vector<double> walls;
  std::vector<double> devices;
  for (double spent = 0; walls.size() < fewest_rounds || (spent < timed_seconds && walls.size() < most_rounds);
       ++timing.runs) {
    spent += walls.emplace_back(wall_seconds(round));
    devices.push_back(device_seconds ? device_seconds() : walls.back());
  }

  timing.wall = median(walls);
  timing.device = median(devices);
  return timing;
}

// SplitMix64.
std::uint32_t random_word(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed * 0xd1342543de82ef95 + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<std::uint32_t>(bits >> 32);
}

}  // namespace

hal::Device open_to_render(const hal::DeviceInfo& info) {
  for (const hal::Adapter& adapter : hal::list_adapters())
    if (adapter.render && adapter.backend == info.backend && adapter.index == info.index)
      return hal::Device::open({.backend = info.backend + ":" + std::to_string(info.index), .render = true});
  throw Error(ErrorCode::unsupported, "this back end does not render");
}

double wall_seconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::optional<Peer> Trial::framework_peer(const std::string& name, const std::vector<std::string>& arguments,
                                          const std::string& key, bool higher_is_better) {
  const std::optional<Peer> jax = peer("jax_" + name + ".py", arguments, key);
  const std::optional<Peer> torch = peer("torch_" + name + ".py", arguments, key);
  return !jax || (torch && (torch->value > jax->value) == higher_is_better) ? torch : jax;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Registration::Registration(Workload workload) {
  const auto place = std::ranges::upper_bound(registry(), workload.name, {}, &Workload::name);
  registry().insert(place, std::move(workload));
}

const std::vector<Workload>& workloads() { return registry(); }

std::uint64_t Trial::fit(std::uint64_t size, const std::function<Cost(double size)>& cost) {
  // At the device's best rates. A workload that reaches a tenth of them still takes only a second.
  constexpr double longest_ideal_run = 0.1;
  const bool watched = !small && device.info().kind != hal::DeviceKind::cpu;
  const auto fits = [&](const Cost& run) {
    if (run.view_bytes > static_cast<double>(device.info().limits.view_bytes)) return false;
    if (watched && run.bytes > 0 && run.bytes / copy_rate() > longest_ideal_run) return false;
    return !watched || run.flops == 0 || run.flops / peak_flops() <= longest_ideal_run;
  };

  for (; size > 1 && !fits(cost(static_cast<double>(size))); size /= 2) reduced = true;
  return size;
}

Timing Trial::time(const std::function<void(hal::Commands&)>& record, std::uint32_t repeats) const {
  std::uint64_t trial_runs = 0;
  if (repeats > 1) {
    constexpr double longest_submission = 0.25;
    hal::Commands once = device.record();
    record(once);
    double seconds = 0;
    for (; trial_runs < 3; ++trial_runs) seconds = wall_seconds([&] { device.wait(device.submit(once)); });
    repeats = static_cast<std::uint32_t>(std::clamp<double>(longest_submission / seconds, 1, repeats));
  }

  const auto timer = device.own(device.info().capabilities.timers ? device.create_timer("bench") : hal::Timer{});
  hal::Commands commands = device.record();
  if (timer) commands.start(timer);
  for (std::uint32_t i = 0; i < repeats; ++i) record(commands);
  if (timer) commands.stop(timer);

  std::function<double()> device_seconds;
  if (timer) device_seconds = [&] { return device.seconds(timer); };
  // The second submit builds the replay.
  const Timing rounds = time_rounds(
      2, [&] { device.wait(device.submit(commands)); }, device_seconds);
  return {.device = rounds.device / repeats, .wall = rounds.wall / repeats, .runs = trial_runs + rounds.runs * repeats};
}

Timing Trial::time_calls(const std::function<void()>& call) const {
  const auto round = [&] {
    call();
    device.wait();
  };
  return time_rounds(1, round, {});
}

std::vector<float> random_floats(std::size_t count, std::uint64_t seed, float low, float high) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = low + (high - low) * 0x1p-24F * static_cast<float>(random_word(seed, i) >> 8);
  return values;
}

std::vector<std::uint32_t> random_words(std::size_t count, std::uint64_t seed) {
  std::vector<std::uint32_t> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = random_word(seed, i);
  return values;
}

}  // namespace gimbal::bench
