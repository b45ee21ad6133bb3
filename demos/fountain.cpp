#include <gimbal/sandbox/sandbox.hpp>

#include <numbers>

#include "fountain.kernel.hpp"

using namespace gimbal;

namespace {

struct Jets {
  float pressure = 1;
  float wind = 0;
};

/// Turns an outline of (radius, height) about the y axis. Each of its corners stays sharp.
render::Mesh lathe(const std::vector<Vec2>& outline) {
  constexpr std::uint32_t sides = 72;
  render::Mesh mesh;
  for (std::size_t i = 1; i < outline.size(); ++i) {
    const auto first = static_cast<std::uint32_t>(mesh.positions.size());
    const Vec3 normal = normalize({outline[i].y - outline[i - 1].y, outline[i - 1].x - outline[i].x, 0});
    for (std::uint32_t side = 0; side < sides; ++side) {
      const Quat turn = axis_angle({0, 1, 0}, 2 * std::numbers::pi_v<float> * static_cast<float>(side) / sides);
      for (const Vec2 point : {outline[i - 1], outline[i]}) {
        mesh.positions.push_back(turn * Vec3{point.x, point.y, 0});
        mesh.normals.push_back(turn * normal);
      }
      const std::uint32_t here = first + 2 * side;
      const std::uint32_t next = first + 2 * ((side + 1) % sides);
      mesh.indices.insert(mesh.indices.end(), {here, next, next + 1, here, next + 1, here + 1});
    }
  }
  return mesh;
}

void add_basin(render::Scene& scene) {
  const auto stone = scene.add_material({.color = rgb(0xd2cfc8), .roughness = 0.75F});
  const auto water = scene.add_material({.color = rgb(0x0a5a78), .roughness = 0.12F, .casts_shadow = false});
  const auto add = [&](render::MaterialId material, const std::vector<Vec2>& outline) {
    scene.add({scene.add_mesh(lathe(outline)), material});
  };
  render::Material paving = render::ground_material();
  paving.color = rgb(0x56667c);
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(paving)});

  // clang-format off
  add(stone, {{7.3F, 0}, {7.3F, 0.16F}, {6.6F, 0.16F}, {6.6F, 0.46F}, {6.72F, 0.52F}, {6.72F, 0.64F}, {6.66F, 0.7F},
              {5.96F, 0.7F}, {5.9F, 0.64F}, {5.9F, 0.3F}});
  add(stone, {{1.1F, 0.3F}, {1.1F, 0.6F}, {0.6F, 0.72F}, {0.4F, 1}, {0.4F, 1.15F}, {0.8F, 1.32F}, {1.35F, 1.6F},
              {1.42F, 1.78F}, {1.25F, 1.78F}, {1.2F, 1.66F}});

  // clang-format on
  add(water, {{6, 0.42F}, {0, 0.42F}});
  add(water, {{1.25F, 1.72F}, {0, 1.72F}});
}

/// Spray shows best against a dark sky.
void set_evening(render::Scene& scene) {
  scene.sun = {.direction = {-0.62F, 0.5F, 0.6F}, .color = rgb(0xffefdc), .intensity = 1.1F};
  scene.sky = {.zenith = rgb(0x173a80), .horizon = rgb(0x5f8cc4), .ground = rgb(0x6a7c9c), .haze = 0.8F};
}

int drops_that_suit(const hal::DeviceInfo& compute, const hal::DeviceInfo& render) {
  const hal::DeviceKind slowest = std::max(compute.kind, render.kind);
  if (render.kind == hal::DeviceKind::software) return 16'000;
  return slowest == hal::DeviceKind::discrete_gpu ? 1'000'000 : 200'000;
}

void add_drops(sandbox::Stage& stage, const Jets& jets) {
  const hal::Device& device = stage.compute_device();
  const std::uint32_t count =
      stage.slider("particles", drops_that_suit(device.info(), stage.render_device().info()), 1, 8'000'000);
  const bool interop = !stage.toggle("staged");
  const auto& position = stage.share<float4>({.count = count, .interop = interop, .label = "position"});
  const auto& velocity = stage.share<float4>({.count = count, .interop = interop, .label = "velocity"});

  hal::Commands start = device.record();
  start.dispatch(fountain_kernels::prime, count, position.compute(), velocity.compute(), jets.pressure, jets.wind);
  device.submit(start);

  hal::Value<float> time;
  hal::Value<float> pressure;
  hal::Value<float> wind;
  auto& step = stage.keep<hal::Commands>(device.record());
  step.dispatch(fountain_kernels::flow, count, position.compute(), velocity.compute(), time, stage.step_seconds,
                pressure, wind);
  stage.on_step([=, &step, &jets](float seconds) mutable {
    time.set(time.get() + seconds);
    pressure.set(jets.pressure);
    wind.set(jets.wind);
    device.submit(step);
  });

  stage.scene().particles.push_back(
      {.positions = position.render(),
       .radius = std::min(0.024F * std::pow(16'000.0F / static_cast<float>(count), 0.4F), 0.06F),
       .color = {1.7F, 2, 2.2F},  // Brighter than white, as if lit from below.
       .velocities = velocity.render(),
       .fast_color = {0.25F, 1.3F, 2.4F},
       .fast_speed = 9,
       .roughness = 0.25F});
  stage.report("particles", count);
  stage.hash(position.compute());
  stage.hash(velocity.compute());
}

void fountain(sandbox::Stage& stage) {
  auto& jets = stage.keep<Jets>();
  stage.tune("pressure", jets.pressure, 0.3F, 1.2F);
  stage.tune("wind", jets.wind, -10, 10);
  add_basin(stage.scene());
  set_evening(stage.scene());
  stage.camera().look_at({3, 5.4F, 17.5F}, {0, 2.7F, 0});
  stage.on_devices([&stage, &jets] { add_drops(stage, jets); });
}

const sandbox::Demo fountain_entry{"fountain", "Drops moved by a kernel and drawn straight from its buffer", fountain,
                                   "Fluids and cloth"};

}  // namespace
