#pragma once

#include <gimbal/particles/fluid.hpp>
#include <support.hpp>

#include <map>

namespace gimbal::particles::fixtures {

constexpr float frame = 1 / 60.0F;

/// The tests of one suite share each device, since opening one and compiling its kernels takes longer than most.
class OnSharedDevice : public test::OnDevice {
public:
  static void TearDownTestSuite() { devices().clear(); }

protected:
  void SetUp() override {
    device = devices()[GetParam()];
    if (device) return;
    OnDevice::SetUp();
    if (device && !validate) device = hal::Device::open({.backend = GetParam()});
    devices()[GetParam()] = device;
  }
  /// The first on a GPU, and the second on a processor.
  template <class T> T sized(T fine, T coarse) const {
    return device.info().kind < hal::DeviceKind::cpu ? fine : coarse;
  }

  std::vector<Vec3> points_of(const Fluid& fluid) const {
    std::vector<Vec3> points;
    for (const float4 p : device.read(fluid.positions()))
      if (is_alive(p)) points.push_back({p.x, p.y, p.z});
    return points;
  }
  Bounds extent_of(const Fluid& fluid) const {
    Bounds bounds;
    for (const Vec3 point : points_of(fluid)) bounds.add(point);
    return bounds;
  }

  bool validate = false;  ///< It takes longer than the thousands of small dispatches that it checks.

private:
  static std::map<std::string, hal::Device>& devices() {
    static std::map<std::string, hal::Device> open;
    return open;
  }
};

/// With room to fill the tank.
inline FluidDesc tank_of(Vec3 size, float spacing) {
  const Vec3 count = size / spacing;
  return {
      .capacity = static_cast<std::uint64_t>(count.x * count.y * count.z + 1), .spacing = spacing, .tank = {{}, size}};
}

inline void run(Fluid& fluid, int frames) {
  for (int i = 0; i < frames; ++i) fluid.step(frame);
}

}  // namespace gimbal::particles::fixtures
