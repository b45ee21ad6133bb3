#include "newton_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

void newton_stack(sandbox::Stage& stage) {
  const int levels = stage.slider("levels", 8, 1, 20);

  auto& scene = stage.keep<NewtonScene>();
  auto& mirror = stage.link(link::newton(scene.world));
  NewtonSetNumberOfSubsteps(scene.world, 2);
  mirror.link().set_body_name(scene.add(scene.box({200, 1, 200}), 0, {{0, -1, 0}}), "ground");

  // Each storey is a slab on four columns.
  const Quat upright = inverse(link::turn_y_to({1, 0, 0}));
  for (int level = 0; level < levels; ++level) {
    const float floor = 1.3F * static_cast<float>(level);
    const float half = 2.2F - 1.2F * along(level, levels);
    for (int corner = 0; corner < 4; ++corner) {
      const Vec3 at = about_y(pi / 2 * static_cast<float>(corner)) * Vec3{half - 0.4F, floor + 0.5F, half - 0.4F};
      NewtonBody* column = scene.add(NewtonCreateCylinder(scene.world, 0.28F, 0.28F, 1, 0, nullptr), 20, {at, upright});
      mirror.set_look(column, {.color = rgb(0xf0e6d2)});
    }
    NewtonBody* slab = scene.add(scene.box({half, 0.15F, half}), 40, {{0, floor + 1.15F, 0}});
    mirror.set_look(slab, {.color = link::gradient(along(level, levels))});
  }

  const auto fire = [&scene, &mirror, look = steel(stage)] {
    NewtonBody* ball = scene.add(NewtonCreateSphere(scene.world, 0.7F, 0, nullptr), 400, {{-16, 2, 1.2F}});
    NewtonBodySetVelocity(ball, std::array<dFloat, 4>{20, 3.6F}.data());
    mirror.link().set_body_name(ball, "cannonball");
    mirror.set_look(ball, look);
  };
  stage.button("Fire a cannonball", fire);
  if (stage.toggle("cannonball", true)) at_time(stage, 1, fire);

  report_height(stage, mirror);
  report_lowest(stage, mirror);
  const float height = 1.3F * static_cast<float>(levels);
  stage.camera().look_at(Vec3{0.5F, 0.55F, 1.3F} * (height + 7), {0.5F, 0.45F * height, 0});
}

const sandbox::Demo newton_stack_entry{"newton-stack", "A pagoda of slabs and columns, in Newton", newton_stack,
                                       "Other engines"};

}  // namespace
}  // namespace gimbal::demos
