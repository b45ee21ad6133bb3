#pragma once

#include <gimbal/hal/backend.hpp>

namespace gimbal::hal::backend {

struct HostKernel : Kernel {
  std::string name;
  detail::HostEntries entries;
  std::vector<std::uint32_t> element_sizes;  ///< Of each view.
  bool per_item = false;
  /// One thread's time for an item or group, in the last dispatch. It decides only whether threads are worth starting.
  double unit_seconds = 1;
};

/// An operation that a library does. An absent view is null.
struct HostOverride : Kernel {
  virtual void run(void* const* views) const = 0;
};

/// A device whose memory is the process's own, and whose submissions run before `submit` returns.
class HostDevice : public Device {
public:
  static Adapter adapter();

  HostDevice();
  std::unique_ptr<Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view label) override;
  std::byte* map(Buffer& buffer) override;
  std::unique_ptr<Kernel> create_kernel(const KernelSource& source) override;
  void submit(const CommandList& list, Replay* replay, std::span<const Patch> patches, std::uint64_t ticket) override;
  std::uint64_t completed() override { return completed_; }
  void wait(std::uint64_t /*ticket*/) override {}
  std::unique_ptr<Timer> create_timer() override;
  double seconds(Timer& timer) override;
  std::optional<std::uint64_t> native_handle(std::string_view type, Buffer* buffer, Texture* texture) override;

protected:
  /// Runs all of `call`, which holds one count for each of the kernel's views.
  virtual void run(HostKernel& kernel, const detail::HostCall& call) = 0;

private:
  void dispatch(const CommandList& list, const Dispatch& dispatch);

  std::uint64_t completed_ = 0;
  std::uint64_t allocated_ = 0;
};

/// Seconds on a steady clock.
double host_seconds();

}  // namespace gimbal::hal::backend
