// A demo in a window of SDL's rather than GLFW's. Only the last line knows which; sdl_window.cpp is the whole port.
#include "sdl_window.hpp"

#include <cmath>

using namespace gimbal;

namespace {

struct Ball {
  Vec3 position{0, 0.5F, 0};
  Vec3 velocity;
  int hops = 0;

  void step(const sandbox::Input& input, float gravity, float seconds) {
    velocity = {4 * input.move.x, velocity.y - gravity * seconds, -4 * input.move.y};
    if (input.pressed(sandbox::Key::space)) {
      velocity.y = 6;
      ++hops;
    }

    position += velocity * seconds;
    if (position.y < 0.5F) {
      position.y = 0.5F;
      velocity.y *= -0.5F;
    }
  }
};

void hopper(sandbox::Stage& stage) {
  render::Scene& scene = stage.scene();
  scene.add({.mesh = scene.add_mesh(render::plane_mesh()), .material = scene.add_material(render::ground_material())});
  const render::MeshId post = scene.add_mesh(render::cylinder_mesh(0.25F, 1));
  for (int i = 0; i < 12; ++i) {
    const float angle = 0.5236F * static_cast<float>(i);
    scene.add({.mesh = post, .pose = {{5 * std::cos(angle), 1, 5 * std::sin(angle)}}, .color = rgb(0x3f7fc0)});
  }
  const render::InstanceId drawn =
      scene.add({.mesh = scene.add_mesh(render::sphere_mesh(0.5F)), .color = rgb(0xe8632a)});

  auto& ball = stage.keep<Ball>();
  auto& gravity = stage.keep<float>(9.81F);
  stage.tune("gravity", gravity, 1, 30);
  stage.hint("W A S D move the ball, and Space makes it hop");
  stage.on_step([&](float seconds) { ball.step(stage.input(), gravity, seconds); });
  stage.on_frame([&stage, &ball, drawn](float /*seconds*/) {
    stage.scene().set_pose(drawn, {ball.position});
    stage.report("x", ball.position.x);
    stage.report("hops", ball.hops);
    stage.report("camera_x", stage.camera().position.x);
    stage.report("camera_distance", length(stage.camera().position - stage.camera().target));
  });
  stage.camera().look_at({0, 6.5F, 12}, {0, 1.5F, 0});
}

const sandbox::Demo entry{"hopper", "A ball to steer", hopper};

}  // namespace

int main(int argc, char** argv) { return sandbox::run(argc, argv, open_sdl_window); }
