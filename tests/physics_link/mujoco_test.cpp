#include <gimbal/particles/fluid.hpp>
#include <gimbal/physics_link/coupling.hpp>

#include "mujoco_world.hpp"

namespace gimbal::link {
namespace {

using MujocoLink = MujocoFiles;

const std::string floor_geom = "<geom name='floor' type='plane' size='1 1 1'/>";

TEST_F(MujocoLink, GivesEveryKindOfGeomItsShape) {
  const LinkedRobot scene = world(floor_geom + R"(
    <geom name='hill' type='hfield' hfield='hill' pos='5 0 0'/>
    <body name='all' pos='0 0 2'><freejoint/>
      <geom size='.1'/><geom type='ellipsoid' size='.1 .2 .3'/><geom type='capsule' size='.1' fromto='0 0 0 .6 0 0'/>
      <geom type='cylinder' size='.1 .4'/><geom type='box' size='.1 .2 .3'/><geom type='mesh' mesh='tip'/>
      <geom size='9' contype='0' conaffinity='0' mass='0'/>
    </body>
    <body name='hand' mocap='true' pos='0 3 0'><geom size='.1'/></body>)",
                                  "<asset><mesh name='tip' vertex='0 0 0 1 0 0 0 1 0 0 0 1'/><hfield name='hill' "
                                  "nrow='2' ncol='3' size='2 1 0.5 1' elevation='0 0 1 0 0 0'/></asset>");
  EXPECT_EQ(scene.link->up(), Axis::z);
  EXPECT_EQ(scene.body("floor").motion, Motion::fixed);
  EXPECT_EQ(scene.body("hand").motion, Motion::kinematic);

  const Shape parts = scene.link->shape(scene.body("all"));
  using enum PartKind;
  ASSERT_TRUE(std::ranges::equal(parts, std::array{sphere, sphere, capsule, cylinder, box, hull}, {}, &Part::kind));
  EXPECT_EQ(parts[1].size, (Vec3{0.1F, 0.2F, 0.3F}));
  const auto along_axis = [](const Part& part, float way) { return part.pose * Vec3{0, way * part.size.y, 0}; };
  EXPECT_NEAR(std::max(along_axis(parts[2], 1).x, along_axis(parts[2], -1).x), 0.6, 1e-5);
  EXPECT_NEAR(along_axis(parts[3], 1).z, 0.4, 1e-5);
  Bounds tip;
  for (const Vec3 point : parts[5].geometry->positions) tip.add(parts[5].pose * point);
  EXPECT_LT(length(tip.lower) + length(tip.upper - Vec3{1, 1, 1}), 1e-4);

  // MuJoCo's own rays must meet the field where its triangles are.
  const Part hill = scene.link->shape(scene.body("hill")).at(0);
  const auto& [points, indices, normals, uvs] = *hill.geometry;
  ASSERT_EQ(indices.size(), 12);
  for (std::size_t i = 0; i < indices.size(); i += 3) {
    const Vec3 middle =
        Vec3{5, 0, 0} + hill.pose * ((points[indices[i]] + points[indices[i + 1]] + points[indices[i + 2]]) / 3);
    EXPECT_NEAR(scene.link->ray_cast({middle + Vec3{0, 0, 0.25F}, {0, 0, -1}}).value_or(Hit{}).distance, 0.25, 1e-4)
        << i;
    EXPECT_GT(cross(points[indices[i + 1]] - points[indices[i]], points[indices[i + 2]] - points[indices[i]]).y, 0);
  }
}

TEST_F(MujocoLink, KeepsTimeAndShowsThePresentPoses) {
  const LinkedRobot scene =
      world("<body name='ball'><freejoint/><geom size='.1'/></body>", "<option timestep='0.007' integrator='RK4'/>");
  scene.run(60);
  EXPECT_NEAR(scene.data->time, 1, 0.0036);
  EXPECT_NEAR(scene.place("ball").z, -9.81 / 2 * scene.data->time * scene.data->time, 1e-4);

  EXPECT_TRUE(scene.link->place_body(scene.body("ball"), {{1, 2, 3}}));
  scene.link->refresh();
  EXPECT_EQ(scene.place("ball"), (Vec3{1, 2, 3}));
}

TEST_F(MujocoLink, ContactsCarryTheWeight) {
  const LinkedRobot scene = world(
      floor_geom + "<body name='box' pos='0 0 .1'><freejoint/><geom type='box' size='.1 .1 .1' mass='3'/></body>");
  scene.run(60);
  std::vector<ContactPoint> contacts;
  scene.link->list_contacts(contacts);
  ASSERT_EQ(contacts.size(), 4);

  Vec3 total;
  for (const ContactPoint& contact : contacts) {
    EXPECT_EQ(contact.first, scene.body("box").native);
    EXPECT_EQ(contact.second, scene.body("floor").native);
    EXPECT_NEAR(contact.normal.z, 1, 1e-5);
    total += contact.force;
  }
  EXPECT_LT(length(total - Vec3{0, 0, 3 * 9.81F}), 0.01);
}

TEST_F(MujocoLink, ImpulsesActThroughTheJoints) {
  const LinkedRobot scene = world(R"(
    <body name='free'><freejoint/><geom size='.5' mass='2'/></body>
    <body name='bob' pos='5 0 0'><joint axis='0 1 0' range='-90 90'/><geom size='.01' pos='0 0 -2' mass='4'/></body>)");
  const Dynamics free = scene.link->dynamics(scene.body("free"));
  EXPECT_NEAR(free.inverse_mass, 0.5, 1e-5);
  EXPECT_NEAR(free.inverse_inertia[1].y, 1 / (0.4 * 2 * 0.25), 1e-4);

  scene.link->apply_impulse(scene.body("bob"), {{2, 7, 7}, {}});
  EXPECT_LT(length(scene.link->dynamics(scene.body("bob")).velocity - Vec3{0.5F, 0, 0}), 1e-4);
  for (const char* layer : {"joints", "limits", "bounds"}) {
    DebugLines lines;
    EXPECT_TRUE(scene.link->draw_layer(layer, lines) && !lines.lines.empty()) << layer;
  }
}

TEST_F(MujocoLink, ALightFootDragsAHeavyBody) {
  const LinkedRobot scene = world(floor_geom + R"(
    <body name='trunk' pos='0 0 .2'><freejoint/><geom size='.2' mass='5'/>
      <body name='foot' pos='.2 0 0'><joint axis='0 1 0' damping='.05' armature='.01'/><geom size='.03' pos='.3 0 0' mass='.5'/></body>
    </body>)");
  const std::optional<Hit> hit = scene.link->ray_cast({{0.5F, 0, 3}, {0, 0, -1}});
  if (!hit) FAIL() << "the ray missed";
  ASSERT_EQ(hit->body, scene.body("foot").id);
  ASSERT_TRUE(scene.link->grab(hit->body, hit->point));

  scene.link->drag({0.5F, 0, 1.5F});
  scene.run(240);
  EXPECT_LT(length(scene.link->grabbed_point().value_or(Vec3{}) - Vec3{0.5F, 0, 1.5F}), 0.3);
  EXPECT_GT(scene.place("trunk").z, 0.5);
}

TEST_F(MujocoLink, AFlexIsOneDeformingBody) {
  const LinkedRobot scene = world(
      "<flexcomp name='sheet' type='grid' dim='2' count='3 3 1' spacing='.1 .1 .1' pos='0 0 1' radius='.01'><edge "
      "equality='true'/></flexcomp>");
  ASSERT_EQ(scene.link->bodies().size(), 1);
  EXPECT_EQ(scene.link->shape(scene.body("sheet")).at(0).geometry->indices.size(), 24);
  EXPECT_TRUE(scene.link->ray_cast({{0.02F, 0.03F, 3}, {0, 0, -1}}));
  scene.run(12);
  EXPECT_NEAR(scene.link->vertices(scene.body("sheet"))[4].z, 1 - 9.81 / 2 * 0.04, 0.01);
}

TEST_F(MujocoLink, LooksHaveTheModelsColoursAndTextures) {
  const LinkedRobot scene = world(R"(
    <body name='shown'><geom size='.1' rgba='1 0.5 0 1'/><geom type='box' size='.1 .1 .1' material='tiles'/><geom size='1' group='3'/></body>)",
                                  "<asset><texture name='t' type='2d' builtin='checker' width='4' height='4' rgb1='1 0 "
                                  "0'/><material name='tiles' texture='t' metallic='1'/></asset>");
  render::Scene picture;
  Mirror mirror(*scene.link, picture);
  set_mujoco_looks(mirror, scene.robot);
  mirror.show();

  const render::Model& look = mirror.actor(scene.body("shown").native)->model();
  ASSERT_EQ(look.parts.size(), 2);
  EXPECT_EQ(look.materials[0].material.color, rgb(0xff8000));
  EXPECT_EQ(look.materials[1].material.metallic, 1);
  EXPECT_EQ(look.textures.at(look.materials[1].color_texture).image.pixels.at(0), 255);
  EXPECT_FALSE(look.meshes[1].uvs.empty());
}

// A slab of half the water's density floats half under.
TEST_F(MujocoLink, ABodyFloatsInTheFluid) {
  const LinkedRobot scene =
      world("<body name='raft' pos='.3 .3 .36'><freejoint/><geom type='box' size='.15 .15 .06' density='500'/></body>");
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  particles::Colliders colliders(device, {});
  particles::Fluid fluid(device, {.capacity = 4096,
                                  .spacing = 0.03F,
                                  .tank = {{0, 0, 0}, {0.6F, 0.6F, 0.7F}},
                                  .gravity = {0, 0, -9.81F},
                                  .colliders = &colliders});
  fluid.fill({{0, 0, 0}, {0.6F, 0.6F, 0.3F}});
  Coupling coupling(*scene.link, colliders);

  float mean_height = 0;
  for (int step = 0; step < 120; ++step) {
    coupling.step(1.F / 60, [&] { fluid.step(1.F / 60); });
    scene.run(1);
    if (step >= 60) mean_height += scene.place("raft").z / 60;
  }
  EXPECT_NEAR(mean_height, 0.3 + 0.3 * 0.3 * 0.06 / 0.36, 0.025);
}

}  // namespace
}  // namespace gimbal::link
