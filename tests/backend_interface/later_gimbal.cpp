// Built, with the hal and some conformance cases, from the headers that later.sed makes.
#include <gimbal/conformance/conformance.hpp>
#include <gimbal/hal/backend.hpp>
#include <gimbal/hal/hal.hpp>

#include <iostream>

using namespace gimbal;

// Each kind of growth did happen.
static_assert(hal::backend::interface_version > 1);
static_assert(std::variant_size_v<decltype(hal::backend::Command::operation)> > 10);
static_assert(hal::backend::Dispatch{}.later == 0 && hal::backend::Draw{}.later == 0);
static_assert(hal::backend::Module{}.later == 0 && hal::backend::KernelSource{}.later == 0);
static_assert(std::is_member_function_pointer_v<decltype(&hal::backend::Device::later_entry_point)>);

int main() {
  const hal::DeviceInfo info = hal::Device::open({.backend = "serial"}).info();
  if (info.later != 0 || info.limits.later != 0 || info.capabilities.later != 0 || !info.capabilities.int64) {
    std::cout << "the module's old fields must read as it set them, and the new ones as zero\n";
    return 1;
  }
  int passed = 0;
  int failed = 0;
  conformance::run("serial", "", [&](const conformance::Result& result) {
    passed += result.outcome == conformance::Outcome::passed ? 1 : 0;
    if (result.outcome != conformance::Outcome::failed) return;
    std::cout << result.name << ": " << result.message << "\n";
    ++failed;
  });
  std::cout << passed << " passed, " << failed << " failed\n";
  return passed > 0 && failed == 0 ? 0 : 1;
}
