// What needs no device: geometry, the scene's book-keeping, actors and images.
#include <fstream>

#include "studio.hpp"

namespace gimbal::render {
namespace {

using test::fails_with;
constexpr double pi = 3.14159265358979;

double volume(const Mesh& mesh) {
  double sum = 0;
  for (std::size_t i = 0; i < mesh.indices.size(); i += 3)
    sum += dot(mesh.positions[mesh.indices[i]],
               cross(mesh.positions[mesh.indices[i + 1]], mesh.positions[mesh.indices[i + 2]]));
  return sum / 6;
}

TEST(Shapes, EncloseTheirVolumesAndFaceOutward) {
  const std::vector<std::pair<Mesh, double>> shapes{{box_mesh({1, 2, 3}), 48},
                                                    {sphere_mesh(2, 128), 32 * pi / 3},
                                                    {capsule_mesh(1, 2, 128), 4 * pi + 4 * pi / 3},
                                                    {cylinder_mesh(2, 1, 128), 8 * pi},
                                                    {cone_mesh(2, 3, 128), 8 * pi}};
  for (const auto& [mesh, expected] : shapes) {
    EXPECT_NEAR(volume(mesh), expected, 0.002 * expected);
    for (std::size_t i = 0; i < mesh.positions.size(); ++i) ASSERT_GE(dot(mesh.normals[i], mesh.positions[i]), 0);
  }
}

TEST(Shapes, AHeightFieldHasTheNormalOfItsSlope) {
  const Mesh ramp = height_field_mesh(std::array<float, 6>{0, 2, 4, 0, 2, 4}, 3, 2, {2, 5});
  EXPECT_EQ(ramp.positions.back(), (Vec3{2, 4, 2.5F}));
  for (const Vec3 normal : ramp.normals) EXPECT_TRUE(close_to(normal, normalize({-1, 1, 0}), 1e-6F));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "3 x 2", [] { height_field_mesh({}, 3, 2); }));
}

TEST(Shapes, AHullIsClosedAndHoldsEveryPoint) {
  Dice dice;
  for (const int count : {4, 9, 50, 700}) {
    std::vector<Vec3> points(count);
    for (Vec3& point : points) point = count % 2 == 0 ? normalize(dice.point()) : dice.point();
    const Mesh hull = hull_mesh(points);
    Vec3 area;
    float furthest_out = 0;
    for (std::size_t i = 0; i < hull.positions.size(); i += 3) {
      area += cross(hull.positions[i + 1] - hull.positions[i], hull.positions[i + 2] - hull.positions[i]);
      for (const Vec3 point : points)
        furthest_out = std::max(furthest_out, dot(point - hull.positions[i], hull.normals[i]));
    }
    EXPECT_LT(furthest_out, 1e-5F);
    EXPECT_TRUE(close_to(area, {}, 1e-4F));
    EXPECT_GT(volume(hull), 0);
  }
}

TEST(Shapes, AHullSurvivesLatticesPlanesAndLines) {
  std::vector<Vec3> lattice;
  lattice.reserve(250);
  for (int i = 0; i < 250; ++i) lattice.push_back({float(i / 25 % 5), float(i / 5 % 5), float(i % 5)});
  EXPECT_NEAR(volume(hull_mesh(lattice)), 64, 1e-4);
  const Mesh flat = hull_mesh(std::span(lattice).first(25));
  float area = 0;
  for (std::size_t i = 0; i < flat.positions.size(); i += 3)
    area += length(cross(flat.positions[i + 1] - flat.positions[i], flat.positions[i + 2] - flat.positions[i])) / 2;
  EXPECT_FLOAT_EQ(area, 2 * 16);
  EXPECT_TRUE(hull_mesh(std::span(lattice).first(5)).positions.empty());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "point 0", [] { hull_mesh(std::array{Vec3{NAN, 0, 0}}); }));
}

TEST(Cameras, ARayProjectsBackToItsPoint) {
  Dice dice;
  for (int i = 0; i < 200; ++i) {
    const Camera camera{.position = i == 0 ? Vec3{0, 9, 0} : dice.point() * 9, .target = {}};
    const Vec2 point{dice() / 2 + 0.5F, dice() / 2 + 0.5F};
    const Ray ray = camera.ray(point, 1.5F);
    const Vec3 clip = camera.projection(1.5F) * to_matrix(inverse(camera.pose())) * (ray.origin + ray.direction * 5);
    ASSERT_TRUE(close_to({clip.x, clip.y, 0}, {2 * point.x - 1, 1 - 2 * point.y, 0}, 1e-4F));
    ASSERT_TRUE(close_to(camera.ray({0.5F, 0.5F}, 1).direction, normalize(-camera.position), 1e-5F));
  }
}

TEST(Scenes, KeepEveryInstanceThroughRandomEdits) {
  Scene scene;
  Dice dice;
  const std::array meshes{scene.add_mesh(box_mesh()), scene.add_mesh(plane_mesh())};
  const std::array materials{MaterialId{}, scene.add_material()};
  std::vector<std::pair<InstanceId, Instance>> expected;
  for (int step = 0; step < 3000; ++step) {
    const Instance fresh{meshes[dice() > 0], materials[dice() > 0], {dice.point()}, dice.point()};
    const float choice = dice();
    const auto some =
        expected.begin() + static_cast<int>(std::abs(dice()) * 0.999F * static_cast<float>(expected.size()));
    if (expected.empty() || choice < -0.3F) {
      expected.emplace_back(scene.add(fresh), fresh);
    } else if (choice < 0.35F) {
      scene.remove(some->first);
      expected.erase(some);
    } else {
      scene.set(some->first, some->second = fresh);
    }
    ASSERT_EQ(scene.instance_count(), expected.size());
    for (const auto& [id, want] : expected) {
      const Instance got = scene.get(id);
      ASSERT_TRUE(got.mesh == want.mesh && got.material == want.material && got.pose == want.pose &&
                  got.scale == want.scale);
    }
  }
}

TEST(Scenes, RefuseStaleForeignAndBrokenInput) {
  Scene scene, other;
  const MeshId mesh = scene.add_mesh(box_mesh());
  other.add_mesh(box_mesh());
  const TextureId texture = scene.add_texture(Image{1, 1, {1, 2, 3, 4}});
  const MaterialId material = scene.add_material({.color_texture = texture});
  const InstanceId id = scene.add({mesh, material});
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  EXPECT_TRUE(fails_with(ErrorCode::invalid_handle, "another scene", [&] { other.add({mesh}); }));
  EXPECT_TRUE(fails_with(invalid, "still has 1", [&] { scene.remove(mesh); }));
  EXPECT_TRUE(fails_with(invalid, "still has 1", [&] { scene.remove(material); }));
  EXPECT_TRUE(fails_with(invalid, "still uses", [&] { scene.remove(texture); }));
  EXPECT_TRUE(fails_with(invalid, "no skin", [&] { scene.set_joints(id, {}); }));
  EXPECT_TRUE(fails_with(invalid, "24 vertices", [&] { scene.set_vertices(mesh, {}); }));
  EXPECT_TRUE(fails_with(invalid, "index 3", [&] { scene.add_mesh({{{}, {}, {}}, {0, 1, 3}}); }));
  EXPECT_TRUE(fails_with(invalid, "not finite", [&] { scene.add_mesh({{{}, {0, INFINITY, 0}, {}}}); }));
  EXPECT_TRUE(fails_with(invalid, "2 x 2", [&] { scene.add_texture(Image{2, 2, {1, 2, 3, 4}}); }));
  scene.remove(id);
  scene.add({mesh});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_handle, "removed", [&] { scene.set_pose(id, {}); }));
  scene.remove(material);
  scene.remove(texture);
}

Model arm() {
  Model model{.nodes = {{"shoulder"}, {"hand", 0, {{2, 0, 0}}}}, .meshes = {box_mesh()}, .parts = {{.node = 1}}};
  model.clips.push_back({"swing", 2, {{.node = 0, .rotations = {{0, {}}, {2, axis_angle({0, 0, 1}, 2.4F)}}}}});
  return model;
}

TEST(Actors, TurnEvenlyBetweenKeysAndWrapAround) {
  Scene scene;
  Actor actor(scene, arm());
  actor.place({{0, 0, 5}}, 3);
  for (const double time : {0.5, 2.5, -1.5}) {
    actor.play(0, time);
    EXPECT_TRUE(close_to(actor.node_matrix(1) * Vec3{}, {6 * std::cos(0.6F), 6 * std::sin(0.6F), 5}, 1e-4F));
  }
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "no clip 1", [&] { actor.play(1, 0); }));
}

TEST(Actors, FollowPinnedNodesAndLeaveWithTheirLastCopy) {
  Scene scene;
  {
    std::optional<Actor> first(std::in_place, scene, arm());
    Actor second = *first;
    EXPECT_EQ(scene.instance_count(), 2U);
    first.reset();
    second.set_node_poses(std::array{0U}, std::array{Pose{{1, 1, 1}, axis_angle({0, 1, 0}, pi)}});
    EXPECT_TRUE(close_to(second.node_matrix(1) * Vec3{}, {-1, 1, 1}, 1e-5F));
  }
  EXPECT_EQ(scene.instance_count(), 0U);
  Model broken = arm();
  broken.parts[0].mesh = 4;
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "mesh 4", [&] { Actor(scene, broken).place({}); }));
}

TEST(Images, SurviveAFileAndNameWhatIsWrong) {
  const test::TemporaryFolder folder;
  const Image image{3, 1, {1, 2, 3, 4, 250, 251, 252, 253, 0, 9, 0, 255}};
  save_png(folder / "größe 1.png", image);
  EXPECT_EQ(load_image(folder / "größe 1.png").pixels, image.pixels);

  std::ofstream(folder / "sky.hdr", std::ios::binary)
      << "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x84";
  EXPECT_EQ(load_hdr_image(folder / "sky.hdr").pixels, (std::vector<float>{8, 4, 2, 1}));

  std::ofstream(folder / "words.png") << "not a picture";
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, "words.png", [&] { load_image(folder / "words.png"); }));
  EXPECT_TRUE(fails_with(ErrorCode::io, "absent.png", [&] { load_image(folder / "absent.png"); }));
}

}  // namespace
}  // namespace gimbal::render
