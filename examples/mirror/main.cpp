// A mirror from two passes of your own: one renders the scene from a reflected camera, and one paints that on the
// glass.
#include <gimbal/sandbox/sandbox.hpp>

#include "pool.frag.hpp"

using namespace gimbal;

namespace {

constexpr float pool_radius = 5;

struct Glass {
  hal::Owned<hal::Sampler> sampler;
  hal::Texture reflection;
};

void add_mirror(sandbox::Stage& stage) {
  const hal::Device& device = stage.render_device();
  auto& glass = stage.keep<Glass>(
      Glass{device.own(device.create_sampler({.wrap_u = hal::Wrap::clamp, .wrap_v = hal::Wrap::clamp}))});
  const auto reflect = [&glass](render::PassContext& pass) {
    if (pass.view != 0) return;
    render::Camera below = pass.camera;
    below.position.y *= -1;
    below.target.y *= -1;
    glass.reflection = pass.renderer.render(pass.scene, below, pass.width, pass.height, 1);
  };
  const auto paint = [&glass](render::PassContext& pass) {
    if (pass.view != 0) return;
    pass.draw.pipeline = pass.pipeline({.fragment = &shaders::pool_frag});
    pass.draw.uniforms[1] = pool_radius;
    pass.draw.textures[0] = {glass.reflection, glass.sampler};
    pass.commands.begin_pass(pass.target);
    pass.commands.draw(pass.draw);
    pass.commands.end_pass();
  };
  stage.scene().passes = {{"reflect", render::When::before, reflect}, {"paint", render::When::after_opaque, paint}};
}

void mirror(sandbox::Stage& stage) {
  render::Scene& scene = stage.scene();
  // From below, the reflected camera sees through the floor's back.
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material()), {{0, -0.01F, 0}}});
  scene.add({scene.add_mesh(render::cone_mesh()), {}, {{-2, 1.2F, 0}}, {1, 1.2F, 1}, link::palette(0)});
  scene.add({scene.add_mesh(render::sphere_mesh()), {}, {{2.2F, 0.9F, 0.5F}}, {0.9F, 0.9F, 0.9F}, link::palette(1)});

  const auto box = scene.add({scene.add_mesh(render::box_mesh()), {}, {}, {0.7F, 0.7F, 0.7F}, link::palette(2)});
  stage.on_frame([&stage, box](float) {
    stage.scene().set_pose(box, {{0, 1.8F, -1}, axis_angle(normalize({1, 2, 0.5F}), static_cast<float>(stage.time()))});
  });
  stage.camera().look_at({0, 3.5F, 11}, {0, 0.3F, 0});
  stage.on_devices([&stage] { add_mirror(stage); });
}

const sandbox::Demo entry{"mirror", "A pool of glass", mirror};

}  // namespace

int main(int argc, char** argv) { return sandbox::run(argc, argv); }
