#include "workload.hpp"

#include <gimbal/particles/deformables.hpp>

#include <algorithm>
#include <utility>

namespace gimbal::bench {
namespace {

constexpr int pile_sheets = 10;
constexpr float pile_ball = 0.25F;

/// Sheets 1.2 m across, turned and shifted at random, over the ball.
particles::DeformablesDesc pile(particles::Colliders& colliders, std::uint32_t side) {
  particles::DeformablesDesc desc{.substep_rate = std::max(600.0F, 20.0F * static_cast<float>(side)),
                                  .colliders = &colliders,
                                  .self_collision = true};
  const std::vector<float> shifts = random_floats(std::size_t{3} * pile_sheets, 7, -0.08F, 0.08F);
  for (std::size_t i = 0; i < pile_sheets; ++i) {
    const Vec3 across = axis_angle({0, 1, 0}, 10 * shifts[3 * i]) * Vec3{1.2F, 0, 0};
    const Vec3 down{-across.z, 0, across.x};
    const Vec3 middle{shifts[3 * i + 1], 0.6F + 0.08F * static_cast<float>(i), shifts[3 * i + 2]};
    desc.cloths.push_back(particles::sheet({middle - (across + down) / 2, across, down, side, side}));
  }
  return desc;
}

/// Each sheet's nearest vertex to the ball's centre must be outside the ball, and further than that of the one under
/// it.
bool lie_in_order(std::span<const float4> positions) {
  const std::size_t each = positions.size() / pile_sheets;
  const auto distance = [](float4 p) { return length({p.x, p.y - pile_ball, p.z}); };
  float last = pile_ball;
  for (std::size_t sheet = 0; sheet < pile_sheets; ++sheet) {
    const float nearest = distance(std::ranges::min(positions.subspan(sheet * each, each), {}, distance));
    if (!(nearest > std::exchange(last, nearest))) return false;
  }
  return true;
}

void run_cloth(Trial& trial) {
  const hal::Device& device = trial.device;
  const auto cost = [](double side) {
    const double vertices = pile_sheets * side * side;
    return Cost{.view_bytes = 800 * vertices, .bytes = 1e3 * side * vertices};
  };
  const auto side = static_cast<std::uint32_t>(trial.fit(trial.small ? 10 : 100, cost));
  const int frames = trial.small ? 45 : 120;
  particles::Colliders colliders(device, {.capacity = 2, .mesh_bytes = 0});
  colliders.set_shapes(
      std::array{particles::ColliderShape{.kind = particles::ColliderKind::plane},
                 particles::ColliderShape{
                     .kind = particles::ColliderKind::sphere, .size = {pile_ball}, .pose = {{0, pile_ball, 0}}}});

  std::vector<double> times(trial.small ? 2 : 3);
  std::vector<float4> first;
  bool verified = true;
  for (double& time : times) {
    particles::Deformables solver(device, pile(colliders, side));
    for (int i = 0; i < 2; ++i) solver.step(1 / 60.0F);
    device.wait();
    time = wall_seconds([&] {
      for (int i = 0; i < frames; ++i) solver.step(1 / 60.0F);
      device.wait();
    });

    const std::vector<float4> positions = device.read(solver.positions());
    if (first.empty()) first = positions;
    verified = verified && positions == first && lie_in_order(positions);
  }

  const double time = median(times);
  trial.report({.value = frames / 60.0 / time,
                .verified = verified,
                .timing = {time, time, times.size()},
                .figures = {{"vertices", static_cast<double>(first.size())}}});
}

const Registration cloth_entry{{.name = "cloth",
                                .summary = "Ten sheets of 100,000 vertices in all fall on a ball and each other",
                                .unit = "s/s",
                                .higher_is_better = true,
                                .full_size_on_cpu = false,
                                .run = run_cloth}};

}  // namespace
}  // namespace gimbal::bench
