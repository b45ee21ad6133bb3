#include "hal.kernel.hpp"
#include "workload.hpp"

#include <algorithm>
#include <cmath>

namespace gimbal::bench {
namespace {

void bandwidth(Trial& trial) {
  const hal::Device& device = trial.device;
  const auto cost = [](double floats) { return Cost{.view_bytes = 4 * floats, .bytes = 12 * floats}; };
  const std::size_t count = trial.fit(trial.small ? 1U << 22 : 1U << 26, cost);
  const float s = 0.75F;
  const std::vector<float> host_b = random_floats(count, 1);
  const std::vector<float> host_c = random_floats(count, 2);
  const auto a = device.own(device.create_buffer<float>({.count = count, .label = "a"}));
  const auto b = device.own(device.create_buffer<float>({.data = host_b, .label = "b"}));
  const auto c = device.own(device.create_buffer<float>({.data = host_c, .label = "c"}));

  bool verified = true;
  const auto measure = [&]<class T>(const hal::Kernel<hal::Out<T>, hal::In<T>, hal::In<T>, float>& triad) {
    hal::Commands clear = device.record();
    clear.fill(a);
    device.submit(clear);
    const auto record = [&](hal::Commands& commands) {
      commands.dispatch(triad, count * sizeof(float) / sizeof(T), a.view().as<T>(), b.view().as<T>(), c.view().as<T>(),
                        s);
    };
    const Timing timing = trial.time(record, trial.on_gpu() ? 10 : 1);
    const std::vector<float> host_a = device.read(a);
    for (std::size_t i = 0; i < count; ++i)
      verified &= std::abs(host_a[i] - (host_b[i] + double{s} * host_c[i])) < 1e-6;
    return timing;
  };
  const Timing wide = measure(kernels::triad4);
  const Timing narrow = measure(kernels::triad);

  const double bytes = 3.0 * sizeof(float) * static_cast<double>(count);
  trial.report({.value = bytes / wide.device * 1e-9,
                .verified = verified,
                .timing = wide,
                .bytes = bytes,
                .peer = Peer{"device copy", trial.copy_rate() * 1e-9},
                .figures = {{"one_float_a_lane", bytes / narrow.device * 1e-9}}});
}

void dispatch(Trial& trial) {
  constexpr std::uint32_t steps = 1000;
  constexpr std::size_t items = 32;
  const hal::Device& device = trial.device;
  std::vector<std::uint32_t> expected = random_words(items, 1);
  const std::vector<std::uint32_t> addends = random_words(steps, 2);
  const auto x = device.own(device.create_buffer<std::uint32_t>({.data = expected, .label = "x"}));
  const Timing chain = trial.time([&](hal::Commands& commands) {
    for (const std::uint32_t addend : addends) commands.dispatch(kernels::chain_step, items, x, addend);
  });

  for (std::uint64_t run = 0; run < chain.runs; ++run)
    for (const std::uint32_t addend : addends)
      for (std::uint32_t& word : expected) word = word * 1664525U + addend;

  // Wall time, since on some APIs the host is what holds a chain back.
  trial.report({.value = chain.wall / steps * 1e6,
                .verified = device.read(x) == expected,
                .timing = {.device = chain.device / steps, .wall = chain.wall / steps}});
}

void transfer(Trial& trial) {
  const hal::Device& device = trial.device;
  const std::vector<std::uint32_t> sent = random_words(trial.small ? 1U << 20 : 1U << 24, 1);
  std::vector<std::uint32_t> received(sent.size());
  const auto buffer = device.own(device.create_buffer<std::uint32_t>({.count = sent.size(), .label = "transfer"}));
  const Timing write = trial.time_calls([&] { device.write(buffer, sent); });
  const Timing read = trial.time_calls([&] { device.read(buffer, received); });
  const Timing round_trip = trial.time_calls([&] {
    device.write(buffer, std::span(sent).first(1));
    device.read(buffer, std::span(received).first(1));
  });

  const bool arrived = received == sent;

  // Data that is made in mapped memory needs no copy on the host.
  const auto mapped =
      device.own(device.create_buffer<std::uint32_t>({.count = sent.size(), .mapped = true, .label = "mapped"}));
  std::ranges::reverse_copy(sent, device.map(mapped).begin());
  const Timing from_mapped = trial.time([&](hal::Commands& commands) { commands.copy(mapped, buffer); });
  device.read(buffer, received);

  const double gigabytes = 4e-9 * static_cast<double>(sent.size());
  trial.report({.value = gigabytes / write.wall,
                .verified = arrived && std::equal(sent.rbegin(), sent.rend(), received.begin()),
                .timing = write,
                .peer = trial.on_gpu() && !trial.small ? trial.peer("cuda_transfer", {}, "write") : std::nullopt,
                .figures = {{"read", gigabytes / read.wall},
                            {"round_trip_us", round_trip.wall * 1e6},
                            {"mapped", gigabytes / from_mapped.wall}}});
}

const Registration bandwidth_entry{{.name = "bandwidth",
                                    .summary = "a = b + s * c over 2^26 floats, four to a lane",
                                    .unit = "GB/s",
                                    .higher_is_better = true,
                                    .run = bandwidth}};
const Registration dispatch_entry{{.name = "dispatch",
                                   .summary = "One of a replayed chain of 1,000 dependent tiny kernels",
                                   .unit = "us",
                                   .run = dispatch}};
const Registration transfer_entry{
    {.name = "transfer",
     .summary = "Writing 64 MiB from the host, reading it back, and the same for one word",
     .unit = "GB/s",
     .higher_is_better = true,
     .run = transfer}};

}  // namespace
}  // namespace gimbal::bench
