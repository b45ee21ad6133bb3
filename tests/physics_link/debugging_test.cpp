// What a link tells a debugger.
#include "worlds.hpp"

namespace gimbal::link::fixtures {
namespace {

float extent_of(const DebugLines& out) {
  Bounds bounds;
  for (const auto& [from, to] : out.lines) bounds.add(from), bounds.add(to);
  return bounds.size().x;
}

TEST(Layers, MarksFollowTheSizeOfTheBodies) {
  for (const float side : {0.03F, 1.F, 40.F}) {
    ToyLink link;
    link.add(1, box(Vec3{side, side, side} / 2));
    link.add(2, box({500, 1, 500})).state.motion = Motion::fixed;
    DebugLines out;
    link.draw_layer("centers", out);
    EXPECT_NEAR(extent_of(out), 0.4F * side, 1e-4F * side);

    out.clear();
    out.contact({}, {1, 0, 0});
    EXPECT_NEAR(extent_of(out), 0.23F * side, 1e-4F * side);
  }
}

TEST(Layers, OneOfTheSameNameIsReplacedAndBadOnesAreRefused) {
  ToyLink link;
  const std::size_t standard = link.debug_layers().size();
  for (const float x : {1.F, 2.F})
    link.add_layer({"mine", {}, [x](DebugLines& out) { out.points.push_back({x, 0, 0}); }});
  EXPECT_EQ(link.debug_layers().size(), standard + 1);

  DebugLines out;
  EXPECT_EQ(link.draw_layer("theirs", out), nullptr);
  EXPECT_EQ(link.draw_layer("mine", out)->name, "mine");
  EXPECT_EQ(out.points, (std::vector<Vec3>{{2, 0, 0}}));
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "a,b", [&] {
    link.add_layer({"a,b", {}, [](DebugLines&) {}});
  }));
}

TEST(Names, LastAsLongAsTheBody) {
  ToyLink link;
  link.add(7);
  link.set_body_name(Native(std::uint64_t{7}), "crate");
  link.refresh();
  EXPECT_EQ(link.body_name(link.bodies()[0]), "crate");

  ++link.things[0].state.serial;
  link.refresh();
  EXPECT_EQ(link.body_name(link.bodies()[0]), "");
}

TEST(PoseFromMatrix, UndoesToMatrixAtAnyTurnAndScale) {
  for (const Vec3 axis : spread_directions(20))
    for (const float angle : {0.F, 0.5F, 2.F, 3.14159265F}) {
      const Pose pose{axis * 3, axis_angle(axis, angle)};
      const Mat4 matrix = to_matrix(pose, {2, 0.5F, 3});
      std::array<double, 16> wide{};
      std::ranges::copy(matrix.m, wide.begin());
      EXPECT_TRUE(near(pose_from_matrix(matrix.m.data()) * Vec3{1, 2, 3}, pose * Vec3{1, 2, 3}));
      EXPECT_EQ(pose_from_matrix(wide.data()), pose_from_matrix(matrix.m.data()));
    }
}

TEST(Origin, KeepsMillimetresAtTheRadiusOfTheEarth) {
  struct FarLink : ToyLink {
    FarLink() { set_world_origin({6'371'000, 0, 0}); }
  } link;
  EXPECT_TRUE(near(link.from_world(6'371'000.001, 2, 0), {0.001F, 2, 0}, 1e-8F));
  EXPECT_NEAR(link.to_world({0.001F, 0, 0})[0], 6'371'000.001, 1e-8);
}

}  // namespace
}  // namespace gimbal::link::fixtures
