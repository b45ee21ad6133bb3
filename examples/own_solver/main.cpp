// On the left, a solver of your own on Gimbal's neighbour grid, coupled to Bullet and drawn as a liquid. On the right,
// Gimbal's fluid with a kernel of your own in its step.
#include <btBulletDynamicsCommon.h>
#include <gimbal/particles/fluid.hpp>
#include <gimbal/physics_link/bullet.hpp>
#include <gimbal/physics_link/coupling.hpp>
#include <gimbal/sandbox/sandbox.hpp>

#include "slime.kernel.hpp"
#include "stir.kernel.hpp"

using namespace gimbal;

namespace {

constexpr float spacing = 0.07F;

/// A floor, and a ball that falls into the slime.
struct World {
  World() {
    ball.setCenterOfMassTransform(link::to_bullet(Pose{{-0.8F, 1.6F, 0.1F}}));
    bullet.addRigidBody(&floor);
    bullet.addRigidBody(&ball);
  }
  btStaticPlaneShape plane{{0, 1, 0}, 0};
  btSphereShape sphere{0.2F};
  btRigidBody floor{0, nullptr, &plane};
  btRigidBody ball{20, nullptr, &sphere, {0.32F, 0.32F, 0.32F}};
  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btDiscreteDynamicsWorld bullet{&dispatcher, &broadphase, nullptr, &configuration};
};

void add_slime(sandbox::Stage& stage, link::Link& link) {
  const hal::Device& device = stage.compute_device();
  std::vector<float4> start;
  for (int y = 0; y < 10; ++y)
    for (int z = 0; z < 10; ++z)
      for (int x = 0; x < 10; ++x) start.push_back({x * spacing - 1.2F, y * spacing + 0.2F, z * spacing - 0.3F, 0});

  const std::uint64_t count = start.size();
  const auto& positions = stage.share<float4>({.count = count});
  device.write(positions.compute(), start);

  const float reach = 2 * spacing;
  const auto& grid = stage.keep<particles::NeighborGrid>(device, particles::NeighborGridDesc{count, reach});
  auto& colliders = stage.keep<particles::Colliders>(device);
  auto& coupling = stage.keep<link::Coupling>(link, colliders);
  auto& step = stage.keep<hal::Commands>(device.record());

  const auto velocities = step.scratch<float4>(count);
  const auto state = step.scratch<float4>(count);
  constexpr int substeps = 8;
  const float dt = stage.step_seconds / substeps;
  colliders.begin_step(step, stage.step_seconds);
  for (int i = 0; i < substeps; ++i) {
    grid.build(step, positions.compute());
    step.dispatch(kernels::press, count, state, velocities, grid.order(), grid.sorted(), grid.starts(), grid.layout(),
                  reach);
    step.dispatch(kernels::ooze, count, positions.compute(), velocities, state, grid.sorted(), grid.starts(),
                  colliders.shapes(), colliders.meshes(), colliders.impulses(), grid.layout(), reach,
                  1000 * spacing * spacing * spacing, dt);
    colliders.advance(step, dt);
  }
  stage.on_step([device, &coupling, &step](float seconds) { coupling.step(seconds, [&] { device.submit(step); }); });

  stage.scene().passes.push_back(render::water_pass({.positions = positions.render(),
                                                     .spacing = spacing,
                                                     .tint = rgb(0x9be02a),
                                                     .tint_distance = 0.12F,
                                                     .deep_color = rgb(0x3c7a08)}));
  stage.hash(positions.compute());
}

void add_whirlpool(sandbox::Stage& stage) {
  constexpr std::uint64_t capacity = 1200;
  const Bounds tank{{0.6F, 0, -0.49F}, {1.58F, 2, 0.49F}};
  const auto& positions = stage.share<float4>({.count = capacity});
  auto& fluid = stage.keep<particles::Fluid>(
      stage.compute_device(),
      particles::FluidDesc{.capacity = capacity, .spacing = spacing, .tank = tank, .positions = positions.compute()});
  fluid.fill({tank.lower, {tank.upper.x, 6 * spacing, tank.upper.z}});
  fluid.on_substep([&fluid, center = tank.center()](hal::Commands& commands, float dt) {
    commands.dispatch(kernels::stir, capacity, fluid.velocities(), fluid.positions(),
                      float4{center.x, center.y, center.z, 6}, dt);
  });
  stage.on_step([&fluid](float seconds) { fluid.step(seconds); });
  stage.scene().passes.push_back(render::water_pass({.positions = positions.render(), .spacing = spacing}));
}

void own_solver(sandbox::Stage& stage) {
  link::Link& link = stage.link(link::bullet(stage.keep<World>().bullet)).link();
  stage.on_devices([&stage, &link] {
    add_slime(stage, link);
    add_whirlpool(stage);
  });
  stage.camera().look_at({0.3F, 2, 3.6F}, {0, 0.3F, 0});
}

const sandbox::Demo entry{"own-solver", "Slime by two kernels of your own, and a whirlpool by a third", own_solver};

}  // namespace

int main(int argc, char** argv) { return sandbox::run(argc, argv); }
