#include "host_device.hpp"
#include "onednn_gemm.hpp"
#include "processor.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace gimbal::hal::backend {
namespace {

/// A dispatch cut into calls. A vectorised loop may round its last turns differently, so the cuts depend on the size
/// of the dispatch alone.
class Chunks {
public:
  Chunks(const detail::HostCall& whole, bool per_item) : whole_(whole) {
    constexpr std::uint64_t most_chunks = 256;
    const std::uint64_t grain = per_item ? 64 : 1;
    const std::uint64_t units = whole.last - whole.first;
    size_ = (units + most_chunks * grain - 1) / (most_chunks * grain) * grain;
    count_ = static_cast<int>((units + size_ - 1) / size_);
  }

  int count() const { return count_; }

  detail::HostCall operator[](int index) const {
    detail::HostCall call = whole_;
    call.first += static_cast<std::uint32_t>(index * size_);
    call.last = static_cast<std::uint32_t>(std::min<std::uint64_t>(whole_.last, call.first + size_));
    return call;
  }

private:
  detail::HostCall whole_;
  std::uint64_t size_;
  int count_;
};

#ifdef _OPENMP
/// Runs every chunk once, among the threads that call `take_part`. Each begins with the same run of chunks in every
/// dispatch, and so finds their data in its own cache. It then helps with the others' runs.
class SharedChunks {
public:
  SharedChunks(detail::HostEntry entry, const Chunks& chunks) : entry_(entry), chunks_(chunks) {}

  void take_part(int thread, int threads) {
    const int runs = std::min(threads, most_runs);
    for (int turn = 0; turn < runs; ++turn) {
      const int run = (thread + turn) % runs;
      const int first = chunks_.count() * run / runs;
      const int size = chunks_.count() * (run + 1) / runs - first;
      for (int index = taken_[run].count++; index < size; index = taken_[run].count++) entry_(chunks_[first + index]);
    }
  }

private:
  static constexpr int most_runs = 64;
  struct alignas(64) Taken {
    std::atomic<int> count{0};
  };

  detail::HostEntry entry_;
  const Chunks& chunks_;
  std::array<Taken, most_runs> taken_;
};
#endif

class CpuDevice final : public HostDevice {
public:
  CpuDevice() {
#ifdef _OPENMP
    info.compute_units = static_cast<std::uint32_t>(omp_get_max_threads());
#endif
  }

#ifdef GIMBAL_HAS_ONEDNN
  std::unique_ptr<Kernel> create_override(std::string_view operation, std::span<const std::byte> description) override {
    if (auto convolution = create_onednn_convolution(operation, description)) return convolution;
    return create_onednn_gemm(operation, description);
  }
#endif

private:
  void run(HostKernel& kernel, const detail::HostCall& call) override {
    const detail::HostEntry entry = avx2_ && kernel.entries.avx2 ? kernel.entries.avx2 : kernel.entries.baseline;
    const Chunks chunks(call, kernel.per_item);
    if (chunks.count() == 1) return entry(call);
    const double units = call.last - call.first;
    kernel.unit_seconds = run_chunks(entry, chunks, kernel.unit_seconds * units) / units;
  }

  /// Returns the time that one thread would have taken.
  static double run_chunks(detail::HostEntry entry, const Chunks& chunks, [[maybe_unused]] double expected_seconds) {
#ifdef _OPENMP
    constexpr double worth_threads = 30e-6;
    constexpr double worth_balancing = 1e-3;
    if (expected_seconds > worth_threads) {
      double busy = 0;
      SharedChunks shared(entry, chunks);
#pragma omp parallel reduction(+ : busy)
      {
        const double start = host_seconds();
        if (expected_seconds > worth_balancing) {
          shared.take_part(omp_get_thread_num(), omp_get_num_threads());
        } else {
#pragma omp for schedule(static) nowait
          for (int index = 0; index < chunks.count(); ++index) entry(chunks[index]);
        }
        busy += host_seconds() - start;
      }
      return busy;
    }
#endif
    const double start = host_seconds();
    for (int index = 0; index < chunks.count(); ++index) entry(chunks[index]);
    return host_seconds() - start;
  }

  bool avx2_ = has_avx2_and_fma();
};

std::vector<Adapter> list_processors() { return {HostDevice::adapter()}; }
std::unique_ptr<Device> open_processor(const Options& /*options*/) { return std::make_unique<CpuDevice>(); }

}  // namespace
}  // namespace gimbal::hal::backend

GIMBAL_BACKEND(cpu, 0, gimbal::hal::backend::list_processors, gimbal::hal::backend::open_processor)
