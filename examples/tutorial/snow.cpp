#include <gimbal/sandbox/sandbox.hpp>

#include "snow.kernel.hpp"

using namespace gimbal;

void snow(sandbox::Stage& stage) {
  render::Scene& scene = stage.scene();
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material())});
  stage.camera().look_at({0, 5, 16}, {0, 2, 0});

  stage.on_devices([&stage] {
    constexpr std::uint32_t count = 20'000;
    const hal::Device& device = stage.compute_device();
    const auto& flakes = stage.share<float4>({.count = count});
    hal::Commands start = device.record();
    start.dispatch(kernels::start_snow, count, flakes.compute());
    device.submit(start);

    auto& step = stage.keep<hal::Commands>(device.record());
    step.dispatch(kernels::fall, count, flakes.compute(), stage.step_seconds);
    stage.on_step([&stage, &step](float) { stage.compute_device().submit(step); });
    stage.scene().particles.push_back({.positions = flakes.render(), .radius = 0.02F, .color = {}});
  });
}

const sandbox::Demo snow_entry{"snow", "Flakes that a kernel moves", snow};
