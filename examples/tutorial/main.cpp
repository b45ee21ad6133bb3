#include <gimbal/sandbox/sandbox.hpp>

using namespace gimbal;

void bounce(sandbox::Stage& stage) {
  render::Scene& scene = stage.scene();
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material())});
  const render::InstanceId ball = scene.add({.mesh = scene.add_mesh(render::sphere_mesh(1)), .color = rgb(0xe8573f)});

  auto& height = stage.keep<float>(stage.slider("height", 4.0F, 1, 10));
  auto& speed = stage.keep<float>(0.0F);
  stage.on_step([&stage, &height, &speed, ball](float seconds) {
    speed -= 9.81F * seconds;
    height += speed * seconds;
    if (height < 1) speed = std::abs(speed);
    stage.scene().set_pose(ball, {{0, height, 0}});
    stage.plot("height", height);
  });
  stage.camera().look_at({0, 4, 12}, {0, 2, 0});
}

const sandbox::Demo bounce_entry{"bounce", "One ball, moved by hand", bounce};

int main(int argc, char** argv) { return sandbox::run(argc, argv); }
