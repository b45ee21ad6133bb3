#include "harness.hpp"

#include <fmt/format.h>
#include <gimbal/support/console.hpp>

#include <algorithm>
#include <cstdio>

namespace gimbal::bench {
namespace {

struct Target {
  hal::Device device;
  bool shown = true;  ///< False for a CPU that runs only to be compared with.
  Ceilings ceilings;
};

/// The tuned one, that is, and no checking back end.
bool is_cpu(const hal::Adapter& adapter) { return adapter.kind == hal::DeviceKind::cpu && adapter.automatic; }

std::string backend_name(const hal::Adapter& adapter) {
  return adapter.index == 0 ? adapter.backend : fmt::format("{}:{}", adapter.backend, adapter.index);
}

/// The best adapter of each back end that "auto" could choose.
std::vector<hal::Adapter> automatic_adapters(bool explain) {
  std::vector<hal::Adapter> chosen;
  for (const hal::Adapter& adapter : hal::list_adapters()) {
    if (!adapter.automatic) continue;
    if (!adapter.reason.empty()) {
      if (explain) note(fmt::format("{} skipped: {}", adapter.backend, adapter.reason));
    } else if (adapter.compute && std::ranges::count(chosen, adapter.backend, &hal::Adapter::backend) == 0) {
      chosen.push_back(adapter);
    }
  }
  return chosen;
}

class WorkloadTrial final : public Trial {
public:
  WorkloadTrial(const Request& request, const Workload& workload, Target& target, Peers& peers)
      : request_(request), workload_(workload), target_(target), peers_(peers) {
    device = target.device;
    portable = request.portable;
  }

  double copy_rate() override { return target_.ceilings.copy_rate(*this); }
  double peak_flops() override { return target_.ceilings.peak_flops(*this); }

  std::optional<Peer> peer(const std::string& program, const std::vector<std::string>& arguments,
                           const std::string& key) override {
    if (!request_.peers || !target_.shown || reduced) return std::nullopt;
    return peers_.best(program, arguments, key, workload_.higher_is_better);
  }

  std::string setting(const std::string& key, const std::string& fallback) const override {
    const auto found = request_.settings.find(key);
    return found != request_.settings.end() ? found->second : fallback;
  }

  void report(Result result) override {
    rows.push_back({&workload_, backend_name(device.info()), device.info().name,
                    reduced ? Size::reduced
                    : small ? Size::small
                            : Size::full,
                    std::move(result)});
  }

  /// After the workload has returned, so that its buffers are out of the way.
  void add_shares() {
    for (Row& row : rows) {
      const Result& result = row.result;
      if (result.timing.device <= 0) continue;
      if (result.bytes > 0) row.bandwidth_share = result.bytes / result.timing.device / copy_rate();
      if (result.flops > 0) row.peak_share = result.flops / result.timing.device / peak_flops();
    }
  }

  std::vector<Row> rows;

private:
  const Request& request_;
  const Workload& workload_;
  Target& target_;
  Peers& peers_;
};

class Runner {
public:
  explicit Runner(const Request& request) : request_(request) {
    for (const std::string& backend : request.backends) open(backend, true);
    const std::vector<hal::Adapter> adapters = automatic_adapters(request.backends.empty());
    has_gpu_ = std::ranges::any_of(adapters, &hal::Adapter::is_gpu);
    for (const hal::Adapter& adapter : adapters) {
      const bool has_cpu = std::ranges::any_of(targets_, [](const Target& t) { return is_cpu(t.device.info()); });
      if (request.backends.empty())
        try_open(adapter, true);
      else if (request.cpu && is_cpu(adapter) && !has_cpu)
        try_open(adapter, false);
    }

    if (targets_.empty()) throw Error(ErrorCode::unavailable, "no back end can compute; see `gimbal devices`");
    // The CPU goes first, so that every other row can state its figure.
    std::ranges::stable_partition(targets_, [](const Target& target) { return is_cpu(target.device.info()); });
  }

  void run(const Workload& workload, const std::function<void(const Row&)>& take) {
    std::vector<Row> cpu_rows;
    for (Target& target : targets_) {
      if (!target.shown && !is_compared(workload, target)) continue;
      std::vector<Row> rows = measure(workload, target);
      for (Row& row : rows) {
        for (const Row& cpu : cpu_rows)
          if (cpu.result.verified && cpu.size == row.size && row.size != Size::reduced &&
              cpu.result.variant == row.result.variant)
            row.cpu_value = cpu.result.value;
        if (target.shown) take(row);
      }
      if (is_cpu(target.device.info())) cpu_rows = std::move(rows);
    }
  }

  bool passed = true;

private:
  void open(const std::string& backend, bool shown) {
    targets_.push_back({hal::Device::open({.backend = backend, .overrides = !request_.portable}), shown});
  }

  void try_open(const hal::Adapter& adapter, bool shown) {
    try {
      open(fmt::format("{}:{}", adapter.backend, adapter.index), shown);
    } catch (const Error& error) {
      note(fmt::format("{} failed: {}", adapter.backend, error.what()));
      passed = false;
    }
  }

  bool runs_small(const Workload& workload, const Target& target) const {
    const hal::Adapter& adapter = target.device.info();
    const bool full = adapter.is_gpu() || (is_cpu(adapter) && has_gpu_ && workload.full_size_on_cpu);
    return request_.small.value_or(!full);
  }

  bool is_compared(const Workload& workload, const Target& cpu) const {
    return std::ranges::any_of(targets_, [&](const Target& other) {
      return other.shown && runs_small(workload, other) == runs_small(workload, cpu);
    });
  }

  std::vector<Row> measure(const Workload& workload, Target& target) {
    WorkloadTrial trial(request_, workload, target, peers_);
    trial.small = runs_small(workload, target);
    const std::string what = fmt::format("{} on {}", workload.name, backend_name(target.device.info()));
    note(what);
    try {
      workload.run(trial);
      trial.add_shares();
    } catch (const Error& error) {
      const bool skipped = error.code() == ErrorCode::unsupported;
      note(fmt::format("{} {}: {}", what, skipped ? "skipped" : "failed", error.what()));
      passed = passed && skipped;
    }

    if (!std::ranges::all_of(trial.rows, [](const Row& row) { return row.result.verified; })) {
      note(what + " gave a wrong result");
      passed = false;
    }
    return std::move(trial.rows);
  }

  const Request& request_;
  std::vector<Target> targets_;
  Peers peers_;
  bool has_gpu_ = false;
};

}  // namespace

void note(const std::string& text) { gimbal::detail::tell(text); }

bool run_request(const Request& request, const std::function<void(const Row&)>& take) {
  Runner runner(request);
  for (const Workload& workload : request.workloads) runner.run(workload, take);
  return runner.passed;
}

}  // namespace gimbal::bench
