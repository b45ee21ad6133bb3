#include "studio.hpp"

namespace gimbal::render {
namespace {

/// A hip with a foot one unit below it. The first clip slides the hip along x, and the second turns it about z.
Model leg() {
  return {.nodes = {{}, {.parent = 0, .pose = {{0, -1, 0}}}},
          .clips = {{"slide", 2, {{.positions = {{0, {}}, {2, {4, 0, 0}}}}}},
                    {"kick", 1, {{.rotations = {{0, axis_angle({0, 0, 1}, 1.2F)}}}}}}};
}

Vec3 foot_of(const Actor& actor) { return actor.node_matrix(1) * Vec3{}; }

TEST(Blending, IsTheWeightedMeanOfClipsAndRest) {
  Scene scene;
  Actor actor(scene, leg());
  for (const float scale : {1.0F, 5.0F}) {
    actor.blend({{{0, 1, 0.75F * scale}, {1, 0, 0.25F * scale}}});
    EXPECT_TRUE(close_to(foot_of(actor), {1.5F + std::sin(0.3F), -std::cos(0.3F), 0}, 1e-5F));
  }
  actor.blend({{{.seconds = 9, .weight = 0.5F, .loops = false}}});
  EXPECT_TRUE(close_to(foot_of(actor), {2, -1, 0}, 1e-5F));
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "weight", [&] { actor.blend({{{.weight = -1}}}); }));
}

TEST(Blending, ARagdollGetsUpFromWhereItLies) {
  Scene scene;
  Actor actor(scene, leg());
  const std::array<Pose, 2> lying{
      {{{7, 0.2F, 1}, axis_angle({1, 2, 0}, 1.4F)}, {{8, 0.1F, 2}, axis_angle({0, 1, 1}, 2)}}};
  actor.set_node_poses({{0, 1}}, lying);
  actor.place({{7, 2, 1}, axis_angle({0, 1, 0}, 1)}, 2);
  actor.hold_stance();

  actor.blend({{{0, 0, 0}}});
  EXPECT_TRUE(close_to(actor.node_matrix(1) * Vec3{1, 2, 3}, lying[1] * Vec3{2, 4, 6}, 1e-4F));
  actor.blend({{{0, 0, 0.5F}}});
  EXPECT_TRUE(close_to(actor.node_matrix(0) * Vec3{}, {7, 1.1F, 1}, 1e-4F));
  actor.blend({{{0, 0, 1}}});
  EXPECT_TRUE(close_to(foot_of(actor), {7, 0, 1}, 1e-4F));
}

using Looks = Studio;

TEST_P(Looks, EachActorMorphsByItself) {
  const Mesh mesh{.positions = {{-1, -1, 0}, {1, -1, 0}, {0, 0, 0}}};
  Actor first(scene, {.nodes = {{}},
                      .meshes = {mesh},
                      .parts = {{0, 0}},
                      .materials = {{{.unlit = true}}},
                      .clips = {{"grow", 2, {{.weights = {{{0, 0}, {2, 1}}}}}}},
                      .morphs = {{{"tall", {{2, {0, 4, 0}}}}}}});
  Actor second = first;
  second.place({{2.5F, 0, 0}});
  first.play(0, 1);
  shoot();
  EXPECT_TRUE(close_to(at({0, 1.2F, 0}), white));
  EXPECT_TRUE(close_to(at({0, 2.3F, 0}), black));
  EXPECT_TRUE(close_to(at({2.5F, 1.2F, 0}), black));

  first.play(0, 0);
  second.set_morph_weights(0, {{1}});
  shoot();
  EXPECT_TRUE(close_to(at({0, 1.2F, 0}), black));
  EXPECT_TRUE(close_to(at({2.5F, 2.3F, 0}), white));
}

TEST_P(Looks, EachTextureHasItsOwnCoordinates) {
  const TextureId quarters = scene.add_texture({2, 2, {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 0, 0, 0, 255}},
                                               {.sampler = {hal::Filter::nearest}, .mipmaps = false});
  Mesh mesh = plane_mesh(2);
  mesh.uvs.assign(mesh.positions.size(), {0.25F, 0.25F});
  mesh.second_uvs.assign(mesh.positions.size(), {0.75F, 0.25F});
  const MaterialId material = scene.add_material();
  scene.add({scene.add_mesh(mesh), material, {{}, facing}});

  // A quarter turn takes (0.75, 0.25) to (0.25, -0.75), which wraps to the first quarter.
  for (const auto& [map, color] : {std::pair{UvMap{}, red},
                                   {{true}, green},
                                   {{.offset = {0, 0.5F}}, blue},
                                   {{.scale = {3, 1}}, green},
                                   {{.second_set = true, .rotation = quarter_turn}, red}}) {
    scene.set(material, {.emissive = {}, .emissive_texture = quarters, .emissive_uvs = map});
    shoot();
    EXPECT_TRUE(close_to(at({}), color));
    scene.set(material, {.color_texture = quarters, .unlit = true, .color_uvs = map});
    shoot();
    EXPECT_TRUE(close_to(at({}), color));
  }
}

GIMBAL_ON_RENDER_BACKENDS(Looks);

}  // namespace
}  // namespace gimbal::render
