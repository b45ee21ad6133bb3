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
  CheckDevice() { info.name = checking_adapter().name; }

private:
  void run(HostKernel& kernel, const detail::HostCall& call) override {
    if (kernel.entries.checked == nullptr) return kernel.entries.baseline(call);
    checker_.run(kernel, call);
  }

  AccessChecker checker_;
};

std::vector<Adapter> list_checkers() { return {checking_adapter()}; }
std::unique_ptr<Device> open_checker(const Options& /*options*/) { return std::make_unique<CheckDevice>(); }

}  // namespace
}  // namespace gimbal::hal::backend

GIMBAL_BACKEND(check, -1, gimbal::hal::backend::list_checkers, gimbal::hal::backend::open_checker)
