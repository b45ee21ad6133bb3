#include "memory.hpp"
#include "queue.hpp"

namespace gimbal::hal::opencl {
namespace {

class Device final : public backend::Device {
public:
  Device(cl_device_id device, const DeviceInfo& description)
      : context_(device), queue_(context_, description.capabilities.import_memory) {
    info = description;
    info.capabilities.native_handles = true;
  }

  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view) override {
    return std::make_unique<Buffer>(context_, size, mapped);
  }

  std::byte* map(backend::Buffer& buffer) override { return static_cast<Buffer&>(buffer).map(); }

  std::unique_ptr<backend::Buffer> import_buffer(std::uint64_t, std::string_view,
                                                 const backend::ExternalMemory& memory) override {
    return std::make_unique<Buffer>(context_, memory);
  }

  std::unique_ptr<backend::Kernel> create_kernel(const backend::KernelSource& source) override {
    return std::make_unique<Kernel>(context_, source, info.capabilities.subgroup_lanes != 0);
  }

  std::unique_ptr<backend::Replay> create_replay(const backend::CommandList& list) override {
    return std::make_unique<Replay>(list);
  }

  void submit(const backend::CommandList& list, backend::Replay* replay, std::span<const backend::Patch> patches,
              std::uint64_t ticket) override {
    const auto* ours = static_cast<const Replay*>(replay);
    if (ours) ours->patch(list, patches);
    queue_.submit(list, ours, ticket);
  }

  std::uint64_t completed() override { return queue_.completed(); }
  void wait(std::uint64_t ticket) override { queue_.wait(ticket); }

  std::optional<std::uint64_t> native_handle(std::string_view type, backend::Buffer* buffer,
                                             backend::Texture* texture) override {
    if (buffer && type == "cl_mem") return backend::handle_bits(static_cast<Buffer*>(buffer)->memory());
    if (buffer || texture) return std::nullopt;

    if (type == "cl_device_id") return backend::handle_bits(context_.device);
    if (type == "cl_context") return backend::handle_bits(context_.handle.get());
    if (type == "cl_command_queue") return backend::handle_bits(context_.side_queue.get());
    return std::nullopt;
  }

  std::unique_ptr<backend::Timer> create_timer() override { return std::make_unique<Timer>(context_); }
  double seconds(backend::Timer& timer) override { return static_cast<const Timer&>(timer).seconds(); }

private:
  Context context_;
  Queue queue_;
};

std::vector<Adapter> list_devices() {
  std::vector<Adapter> adapters;
  for (cl_device_id device : usable_devices()) adapters.push_back(describe_adapter(device, adapters.size()));
  return adapters;
}

std::unique_ptr<backend::Device> open_device(const backend::Options& options) {
  cl_device_id device = usable_devices().at(options.index);
  return std::make_unique<Device>(device, describe_device(device, options));
}

}  // namespace
}  // namespace gimbal::hal::opencl

GIMBAL_BACKEND(opencl, 15, gimbal::hal::opencl::list_devices, gimbal::hal::opencl::open_device)
