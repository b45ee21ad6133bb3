#pragma once

#include <gimbal/particles/fluid.hpp>
#include <support.hpp>

#include <map>
#include <utility>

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
  template <class T> T sized(T fine, T coarse) const { return device.info().is_gpu() ? fine : coarse; }

  std::vector<Vec3> points_of(const Fluid& fluid) const {
    std::vector<Vec3> points;
    for (const float4 p : device.read(fluid.positions()))
      if (is_alive(p)) points.push_back({p.x, p.y, p.z});
    return points;
  }
  std::vector<Vec3> read(hal::View<float4> view) const {
    std::vector<Vec3> points;
    for (const float4 v : device.read(view)) points.push_back({v.x, v.y, v.z});
    return points;
  }
  Vec3 center_of(const Fluid& fluid) const {
    const std::vector<Vec3> points = points_of(fluid);
    std::array<double, 3> sum{};
    for (const Vec3 p : points) sum = {sum[0] + p.x, sum[1] + p.y, sum[2] + p.z};
    const auto mean = [&](double total) { return static_cast<float>(total / static_cast<double>(points.size())); };
    return {mean(sum[0]), mean(sum[1]), mean(sum[2])};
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

/// For thousands of substeps, which a driver that emulates a GPU would take minutes over.
class OnFastDevice : public OnSharedDevice {
protected:
  void SetUp() override {
    OnSharedDevice::SetUp();
    if (device && !device.info().is_gpu() && GetParam() != "cpu") GTEST_SKIP() << "too long for an emulated GPU";
  }
  /// A figure for the manual, which `--gtest_output=xml` writes.
  static void note(const std::string& name, double which, double value) {
    RecordProperty(name + "_" + std::to_string(which).substr(0, 4), std::to_string(value));
  }
};

/// With room to fill the tank.
inline FluidDesc tank_of(Vec3 size, float spacing) {
  const Vec3 count = size / spacing;
  return {
      .capacity = static_cast<std::uint64_t>(count.x * count.y * count.z + 1), .spacing = spacing, .tank = {{}, size}};
}

/// From -1 to 1.
inline std::shared_ptr<ColliderMesh> unit_cube() {
  auto cube = std::make_shared<ColliderMesh>();
  for (int i = 0; i < 8; ++i)
    cube->positions.push_back({i & 1 ? 1.0F : -1.0F, i & 2 ? 1.0F : -1.0F, i & 4 ? 1.0F : -1.0F});
  cube->indices = {0, 1, 3, 0, 3, 2, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                   2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 3, 7, 1, 7, 5};
  return cube;
}

inline void run(Fluid& fluid, int frames) {
  for (int i = 0; i < frames; ++i) fluid.step(frame);
}

}  // namespace gimbal::particles::fixtures
