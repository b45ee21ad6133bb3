#include "access_checker.hpp"

namespace gimbal::hal::backend {
namespace {

Adapter checking_adapter() {
  Adapter adapter = HostDevice::adapter();
  adapter.name += ", with checked accesses";
  return adapter;
}

class CheckDevice final : public HostDevice {
public:
  explicit CheckDevice(const Options& options) : log_(options.log) { info.name = checking_adapter().name; }

  std::unique_ptr<Kernel> create_kernel(const KernelSource& source) override {
    auto kernel = HostDevice::create_kernel(source);
    if (source.host.checked == nullptr)
      log_("kernel '" + std::string(source.name) + "' has no checked entry, so it runs unchecked");
    return kernel;
  }

private:
  void run(HostKernel& kernel, const detail::HostCall& call) override {
    if (kernel.entries.checked == nullptr) return kernel.entries.baseline(call);
    checker_.run(kernel, call);
  }

  std::function<void(std::string_view)> log_;
  AccessChecker checker_;
};

std::vector<Adapter> list_checkers() { return {checking_adapter()}; }
std::unique_ptr<Device> open_checker(const Options& options) { return std::make_unique<CheckDevice>(options); }

}  // namespace
}  // namespace gimbal::hal::backend

GIMBAL_BACKEND(check, -1, gimbal::hal::backend::list_checkers, gimbal::hal::backend::open_checker)
