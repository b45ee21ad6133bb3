#pragma once

#include <gimbal/hal/hal.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

// A workload is a function in a file of bench/workloads/ that registers itself:
//
//   void scale(Trial& trial) {
//     const Timing timing = trial.time([&](hal::Commands& commands) { ... });
//     trial.report({.value = timing.device * 1e3, .verified = ..., .timing = timing, .bytes = 8.0 * count});
//   }
//   const Registration scale_entry{{.name = "scale", .summary = "...", .unit = "ms", .run = scale}};
namespace gimbal::bench {

/// The median seconds of one run.
struct Timing {
  double device = 0;  ///< The same as `wall` where no device timer measured it.
  double wall = 0;
  std::uint64_t runs = 0;  ///< How often the work ran, warming up included.
};

/// Another implementation's figure, in the workload's unit.
struct Peer {
  std::string name;
  double value = 0;
};

struct Result {
  std::string variant;  ///< Tells apart several results of one workload, such as "width 256".
  double value = 0;
  bool verified = false;  ///< The output matched an independent reference.
  Timing timing;
  double bytes = 0;  ///< Read plus written in one run, to state the share of the device's copy rate.
  double flops = 0;  ///< In one run, to state the share of the device's measured FP32 peak.
  std::optional<Peer> peer;
  std::vector<std::pair<std::string, double>> figures;  ///< Further JSON keys.
};

/// What one run of a workload asks of a device.
struct Cost {
  double view_bytes = 0;  ///< Of the largest buffer that a kernel sees.
  double bytes = 0;       ///< Read plus written.
  double flops = 0;
};

/// One workload on one device.
class Trial {
public:
  Trial() = default;
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  virtual ~Trial() = default;

  hal::Device device;
  bool small = false;     ///< Use sizes that take a second or two on two processor cores.
  bool portable = false;  ///< The device was opened without overrides.
  bool reduced = false;   ///< The size was cut to suit the device, so no other figure compares with the result.
  bool on_gpu() const { return device.info().is_gpu(); }

  /// Halves `size` until the device's limits allow it and, since a display's driver resets a GPU that is busy for about
  /// two seconds, until a run is far shorter than that. Sets `reduced` if it had to.
  std::uint64_t fit(std::uint64_t size, const std::function<Cost(double size)>& cost);

  /// Records the work `repeats` times over, warms up, and times several replays. Repeat work that takes less than a
  /// millisecond, so that the cost of submitting does not count. A slow device gets fewer repeats.
  Timing time(const std::function<void(hal::Commands&)>& record, std::uint32_t repeats = 1) const;
  /// For work that submits by itself: wall time until the device is idle, after one call to warm up.
  Timing time_calls(const std::function<void()>& call) const;

  /// Bytes read plus written a second by the faster of the device's copy command and a kernel that copies.
  virtual double copy_rate() = 0;
  /// FP32 operations a second, in a portable kernel of multiply-adds.
  virtual double peak_flops() = 0;
  /// Runs a program or Python script of bench/peers/, once a call for the same arguments. It prints lines such as
  /// {"key": "expr", "peer": "PyTorch eager", "value": 704}; this returns the best with that key. If the peer cannot
  /// run, it leaves a note that says why and returns nothing.
  virtual std::optional<Peer> peer(const std::string& program, const std::vector<std::string>& arguments,
                                   const std::string& key) = 0;
  /// The best figure of a framework's script for each of JAX and PyTorch: jax_NAME.py and torch_NAME.py.
  std::optional<Peer> framework_peer(const std::string& name, const std::vector<std::string>& arguments,
                                     const std::string& key, bool higher_is_better);
  /// The value that `--set key=value` gave, or `fallback`. The key must be among the workload's `settings`.
  virtual std::string setting(const std::string& key, const std::string& fallback) const = 0;
  virtual void report(Result result) = 0;
};

struct Workload {
  std::string name;
  std::string summary;
  std::string unit;
  bool higher_is_better = false;
  bool full_size_on_cpu = true;  ///< False if that would take minutes. The CPU then runs small, and is not compared.
  std::vector<std::string> settings;
  /// An Error with the code `unsupported` is shown as a skip, and any other as a failure.
  void (*run)(Trial&) = nullptr;
};

struct Registration {
  explicit Registration(Workload workload);
};

/// A trial's device computes only, so this opens its adapter again to draw.
hal::Device open_to_render(const hal::DeviceInfo& info);
double wall_seconds(const std::function<void()>& action);
double median(std::vector<double> values);

/// The same values on every run, uniform from `low` to `high`. Fast enough for 2^26 of them.
std::vector<float> random_floats(std::size_t count, std::uint64_t seed, float low = 0, float high = 1);
std::vector<std::uint32_t> random_words(std::size_t count, std::uint64_t seed);

}  // namespace gimbal::bench
