#include "cloth_pile.hpp"
#include "workload.hpp"

namespace gimbal::bench {
namespace {

void run_cloth(Trial& trial) {
  const hal::Device& device = trial.device;
  const auto cost = [](double side) {
    const double vertices = pile_sheets * side * side;
    return Cost{.view_bytes = 800 * vertices, .bytes = 1e3 * side * vertices};
  };
  const auto side = static_cast<std::uint32_t>(trial.fit(trial.small ? 10 : 100, cost));
  const int frames = trial.small ? 45 : 120;
  particles::Colliders colliders = pile_colliders(device);

  std::vector<double> times(trial.small ? 2 : 3);
  std::vector<Vec3> first;
  bool verified = true;
  for (double& time : times) {
    particles::Deformables solver(device, pile(colliders, side, 7));
    for (int i = 0; i < 2; ++i) solver.step(1 / 60.0F);
    device.wait();
    time = wall_seconds([&] {
      for (int i = 0; i < frames; ++i) solver.step(1 / 60.0F);
      device.wait();
    });

    std::vector<Vec3> positions;
    for (const float4 p : device.read(solver.positions())) positions.push_back({p.x, p.y, p.z});
    if (first.empty()) {
      first = positions;
      verified = std::ranges::all_of(positions, [](Vec3 p) { return p.y > 0 && length(p) < 2; }) &&
                 crossings(positions, solver.solver().skin().value_or(particles::Skin{}).triangles) == 0;
    }
    verified = verified && positions == first;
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
