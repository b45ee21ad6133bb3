#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

// Each shape's origin is where its centre of mass should be.
btCompoundShape& chair(BulletWorld& world) {
  auto& shape = world.make<btCompoundShape>();
  const auto bar = [&](Vec3 half, Vec3 at) { shape.addChildShape(to_bullet(Pose{at}), &world.box(half)); };
  bar({0.45F, 0.05F, 0.45F}, {0, 0, 0.05F});
  for (const float x : {-0.39F, 0.39F}) {
    bar({0.05F, 0.4F, 0.05F}, {x, -0.45F, 0.44F});
    bar({0.05F, 0.9F, 0.05F}, {x, 0.05F, -0.33F});
  }
  for (const float y : {0.5F, 0.8F}) bar({0.34F, 0.09F, 0.035F}, {0, y, -0.33F});
  return shape;
}

btCompoundShape& jack(BulletWorld& world) {
  auto& shape = world.make<btCompoundShape>();
  auto& arm = world.make<btCapsuleShape>(0.07F, 1.1F);
  auto& tip = world.make<btSphereShape>(0.17F);
  for (const Quat turn : {Quat{}, about_x(pi / 2), about_z(pi / 2)}) {
    shape.addChildShape(to_bullet(Pose{{}, turn}), &arm);
    for (const float y : {-0.55F, 0.55F}) shape.addChildShape(to_bullet(Pose{turn * Vec3{0, y, 0}}), &tip);
  }
  return shape;
}

btCompoundShape& ring(BulletWorld& world) {
  constexpr int sides = 12;
  auto& shape = world.make<btCompoundShape>();
  auto& side = world.make<btCapsuleShape>(0.11F, std::tan(pi / sides));
  for (int i = 0; i < sides; ++i)
    shape.addChildShape(to_bullet(Pose{{}, about_z(2 * pi * i / sides)} * Pose{{0.5F, 0, 0}}), &side);
  return shape;
}

/// Rings that hold each other by contact alone. Returns them in order.
std::vector<btRigidBody*> add_chain(BulletWorld& world, link::Mirror& mirror, const link::Look& look) {
  constexpr int count = 15;
  auto& shape = ring(world);
  std::vector<btRigidBody*> rings;
  for (int i = 0; i < count; ++i) {
    const bool end = i == 0 || i == count - 1;
    const Vec3 at{0.72F * (i - (count - 1) / 2.F), 5, -3};
    rings.push_back(&world.add(shape, end ? 0 : 4, {at, about_x(i % 2 * pi / 2)}));
    rings.back()->setDamping(0.1F, 0.5F);
    mirror.set_look(rings.back(), look);
    if (end) mirror.set_look(&world.add_box({0.25F, 2.9F, 0.25F}, 0, {{at.x * 1.11F, 2.9F, at.z}}), {.color = slate});
  }
  return rings;
}

void compound(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  world.add_floor();
  const render::MaterialId brass =
      stage.scene().add_material({.color = rgb(0xf0c060), .roughness = 0.3F, .metallic = 1});
  const std::vector<btRigidBody*> rings = add_chain(world, mirror, {.material = brass});

  const std::array shapes{&chair(world), &jack(world)};
  const render::MaterialId lacquer = stage.scene().add_material({.roughness = 0.3F});
  const int count = stage.slider("count", 36, 1, 300);
  Dice dice;
  for (int i = 0; i < count; ++i) {
    const Vec3 at = about_y(2.4F * i) * Vec3{1.9F, 1.6F + 0.42F * i, 0} + Vec3{0, 0, 1};
    auto& body = world.add(*shapes[i % 3 / 2], 5, {at, dice.turn()});
    body.setDamping(0.2F, 0.3F);
    mirror.set_look(&body, {.color = link::palette(i), .material = lacquer});
  }

  report_lowest(stage, mirror);
  stage.report("rings_linked", [rings] {
    int linked = 1;
    for (std::size_t i = 1; i < rings.size(); ++i)
      linked += length(position_of(*rings[i]) - position_of(*rings[i - 1])) < 1;
    return linked;
  });
  stage.camera().look_at({4.5F, 4.8F, 11.5F}, {0, 2.2F, 0});
}

const sandbox::Demo compound_entry{"compound", "Chairs, jacks and a chain, each made of simple shapes", compound,
                                   "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos
