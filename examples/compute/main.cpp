// Throws a million balls straight up, with no window, renderer or engine. GIMBAL_COMPUTE chooses the back end.
#include <gimbal/compute/compute.hpp>

#include <cmath>
#include <iostream>

#include "fall.kernel.hpp"

using namespace gimbal;

int main() try {
  const hal::Device device = hal::Device::open();
  constexpr std::uint32_t count = 1'000'000;
  const compute::Array<float> height(device, count);
  const compute::Array<float> speed(device, count);
  speed = 20.0F * compute::element_index() / count;

  hal::Commands step = device.record();
  step.dispatch(kernels::fall, count, height, speed, 0.01F);
  for (int i = 0; i < 100; ++i) device.submit(step);

  // After a second, those thrown faster than g / 2 are still in the air.
  const double share = static_cast<double>(compute::sum(where(height > 0, 1, 0))) / count;
  const double expected = 1 - 9.81 / 2 / 20;
  std::cout << device.info().name << ": " << share << " are in the air, and theory says " << expected << "\n";
  return std::abs(share - expected) < 1e-4 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
