// A whole compute back end, which runs each kernel's host entry on the calling thread. Try it with
//   GIMBAL_BACKEND_PATH=build gimbal conformance --backend serial
#include <gimbal/hal/backend.hpp>

#include <cstring>

namespace {

using namespace gimbal;
using namespace gimbal::hal::backend;

struct Memory : Buffer {
  struct alignas(16) Block {
    std::byte bytes[16];
  };
  std::vector<Block> blocks;
};

std::byte* address(const Range& range) {
  return reinterpret_cast<std::byte*>(static_cast<Memory*>(range.buffer)->blocks.data()) + range.offset;
}

struct HostKernel : Kernel {
  HostEntry entry = nullptr;
  std::vector<std::uint32_t> element_sizes;
};

class SerialDevice : public Device {
public:
  SerialDevice() {
    info.limits.buffer_bytes = info.limits.view_bytes = 1U << 30;
    info.capabilities.doubles = info.capabilities.int64 = true;
  }

  std::unique_ptr<Buffer> create_buffer(std::uint64_t size, bool /*mapped*/, std::string_view /*label*/) override {
    auto memory = std::make_unique<Memory>();
    memory->mappable = true;
    try {
      memory->blocks.resize(size / sizeof(Memory::Block));
    } catch (const std::bad_alloc&) {
      throw Error(ErrorCode::out_of_memory, "the host is out of memory");
    }
    return memory;
  }

  std::byte* map(Buffer& buffer) override { return address({&buffer}); }

  std::unique_ptr<Kernel> create_kernel(const KernelSource& source) override {
    auto kernel = std::make_unique<HostKernel>();
    kernel->entry = source.host.baseline;
    // With one item a group, a dispatch's groups are the entry's range for both kinds of kernel.
    kernel->lanes = source.lanes != 0 ? source.lanes : 1;
    for (const Parameter& parameter : source.parameters)
      if (parameter.access != Access::plain) kernel->element_sizes.push_back(parameter.size);
    return kernel;
  }

  // Running each command after the last meets every barrier, and the work is done when this returns.
  void submit(const CommandList& list, Replay* /*replay*/, std::span<const Patch> /*patches*/,
              std::uint64_t ticket) override {
    for (const Command& command : list.commands) {
      if (const auto* dispatch = std::get_if<Dispatch>(&command.operation)) run(*dispatch, list);
      if (const auto* copy = std::get_if<Copy>(&command.operation))
        std::memcpy(address(copy->to), address(copy->from), copy->to.size);
      if (const auto* fill = std::get_if<Fill>(&command.operation))
        for (std::uint64_t i = 0; i < fill->range.size; i += 4)
          std::memcpy(address(fill->range) + i, &fill->pattern, 4);
    }
    done_ = ticket;
  }

  std::uint64_t completed() override { return done_; }
  void wait(std::uint64_t /*ticket*/) override {}

private:
  static void run(const Dispatch& dispatch, const CommandList& list) {
    const auto& kernel = static_cast<const HostKernel&>(*dispatch.kernel);
    std::array<void*, hal::Limits{}.views> views{};
    std::array<std::uint32_t, hal::Limits{}.views> counts{};
    for (std::uint32_t i = 0; i < dispatch.views.size; ++i) {
      const Range& range = list.views[dispatch.views.offset + i];
      views[i] = address(range);
      counts[i] = static_cast<std::uint32_t>(range.size / kernel.element_sizes[i]);
    }

    kernel.entry({.views = views.data(),
                  .view_counts = counts.data(),
                  .arguments = list.data.data() + dispatch.data.offset,
                  .first = dispatch.first_group,
                  .last = dispatch.first_group + dispatch.groups,
                  .count = dispatch.count});
  }

  std::uint64_t done_ = 0;
};

std::vector<hal::Adapter> list_serial() { return {{.name = "One host thread", .compute = true}}; }
std::unique_ptr<Device> open_serial(const Options& /*options*/) { return std::make_unique<SerialDevice>(); }

}  // namespace

GIMBAL_BACKEND(serial, 0, list_serial, open_serial)
