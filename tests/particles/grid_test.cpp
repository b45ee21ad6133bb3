#include "fluid_fixture.hpp"
#include "grid_search.kernel.hpp"

#include <gimbal/compute/array.hpp>

#include <random>

namespace gimbal::particles::fixtures {
namespace {

using compute::Array;

class Searching : public OnSharedDevice {
protected:
  Searching() { validate = true; }

  std::vector<float4> cloud(std::size_t count, Vec3 center, Vec3 size) {
    std::uniform_real_distribution<float> unit(-0.5F, 0.5F);
    std::vector<float4> points(count);
    // On a lattice of 2^-10, so that differences are exact and no pair is at the radius to within rounding.
    const auto draw = [&](float middle, float side) { return middle + std::round(unit(random_) * side * 1024) / 1024; };
    for (float4& point : points) point = {draw(center.x, size.x), draw(center.y, size.y), draw(center.z, size.z), 0};
    return points;
  }

  void expect_brute_force(const std::vector<float4>& points, Bounds bounds = {}) {
    constexpr float radius = 0.1F;
    const NeighborGrid grid(device, {.capacity = points.size() + 7, .radius = radius, .bounds = bounds});
    const Array<float4> positions(device, points);
    const Array<uint2> found(device, points.size());
    hal::Commands commands = device.record();
    grid.build(commands, positions);
    commands.dispatch(::kernels::summarize_neighbors, points.size() + 7, found, grid.sorted(), grid.starts(),
                      grid.order(), grid.layout());
    device.submit(commands);
    device.submit(commands);
    const std::vector<uint2> actual = found.read();
    for (std::size_t i = 0; i < points.size(); ++i) {
      uint2 expected{};
      for (std::uint32_t j = 0; j < points.size(); ++j) {
        const double x = double{points[i].x} - points[j].x, y = double{points[i].y} - points[j].y,
                     z = double{points[i].z} - points[j].z;
        if (!(x * x + y * y + z * z < double{radius} * radius) || !is_alive(points[j])) continue;
        const std::uint32_t mixed = (j + 1) * 2654435761U;
        expected = {expected.x + 1, expected.y + (mixed ^ (mixed >> 13))};
      }
      ASSERT_TRUE(actual[i] == expected) << "point " << i << " has " << actual[i].x << " neighbours of " << expected.x;
    }
    EXPECT_EQ(device.read(grid.count())[0], std::ranges::count_if(points, is_alive));
  }

  /// The normal and distance at each point, whose w is the reach. Each point in reach pushes the body.
  std::vector<float4> probe(Colliders& colliders, const std::vector<float4>& points, float4 push = {}) {
    const Array<float4> at(device, points), found(device, points.size());
    hal::Commands commands = device.record();
    commands.dispatch(::kernels::probe_and_push, points.size(), found, at, colliders.shapes(), colliders.meshes(),
                      colliders.impulses(), push);
    device.submit(commands);
    return found.read();
  }

private:
  std::mt19937 random_{6};
};
GIMBAL_ON_COMPUTE_BACKENDS(Searching);

TEST_P(Searching, NeighborsEqualBruteForce) {
  const std::size_t count = sized(6000, 1000);
  expect_brute_force(cloud(count, {}, {1, 1, 1}), {{-0.5F, -0.5F, -0.5F}, {0.5F, 0.5F, 0.5F}});
  expect_brute_force(cloud(count, {3, -7, 1}, {9, 0.2F, 0.3F}));
  expect_brute_force(cloud(count, {}, {0.5F, 6, 0.5F}), {{5, 5, 5}, {5, 5, 5}});
  expect_brute_force(cloud(count, {3030, -3030, 0}, {1, 1, 1}), {{-1e6F, -1e6F, -1e6F}, {1e6F, 1e6F, 1e6F}});
  expect_brute_force(cloud(1, {}, {}));
}

TEST_P(Searching, TakesCrowdsStraysAndEmptySlots) {
  std::vector<float4> points = cloud(300, {}, {0.5F, 0.5F, 0.5F});
  points.insert(points.end(), sized(4500, 600), {0.125F, 0, 0, 0});
  points.insert(points.begin() + 100, {{1e9F, 0, 0, 0},
                                       {1e9F, 0.0625F, 0, 0},
                                       {-1e17F, 1e17F, 3, 0},
                                       {NAN, 0, 0, 0},
                                       {0, INFINITY, 0, 0},
                                       {nowhere, nowhere, nowhere, 0}});
  expect_brute_force(points);
}

/// The plane y = x / 2, in 20 by 20 squares.
std::shared_ptr<ColliderMesh> slope() {
  auto mesh = std::make_shared<ColliderMesh>();
  for (int i = 0; i < 400; ++i)
    for (const int corner : {0, 2, 1, 1, 2, 3}) {
      const int column = i % 20 + corner % 2, row = i / 20 + corner / 2;
      const float x = static_cast<float>(column - 10) / 4;
      mesh->positions.push_back({x, x / 2, static_cast<float>(row - 10) / 4});
    }
  return mesh;
}

constexpr Vec3 probed_size{0.3F, 0.2F, 0.4F};

/// In closed form. A hull's is that of its planes, which is less than the true distance off an edge.
float distance_to(ColliderKind kind, Vec3 p) {
  const auto [a, b, c] = probed_size;
  const auto box = [](Vec3 gap) {
    return length({std::max(gap.x, 0.0F), std::max(gap.y, 0.0F), std::max(gap.z, 0.0F)}) +
           std::min(std::max({gap.x, gap.y, gap.z}), 0.0F);
  };
  const Vec3 gap{std::abs(p.x) - a, std::abs(p.y) - b, std::abs(p.z) - c};
  switch (kind) {
    case ColliderKind::sphere:
      return length(p) - a;
    case ColliderKind::box:
      return box(gap);
    case ColliderKind::capsule:
      return length({p.x, std::max(gap.y, 0.0F), p.z}) - a;
    case ColliderKind::cylinder:
      return box({std::hypot(p.x, p.z) - a, gap.y, -9});
    case ColliderKind::plane:
      return p.y;
    case ColliderKind::hull:
      return std::max({gap.x, gap.y, gap.z});
    case ColliderKind::triangles:
      return std::abs(box(gap));
    default:
      return dot(p, normalize({-1, 2, 0}));
  }
}

TEST_P(Searching, DistancesMatchClosedForms) {
  const Pose body{{1, 2, 3}, axis_angle({1, 2, 3}, 0.7F)}, part{{0.1F, 0, -0.2F}, axis_angle({0, 1, 1}, -1)};
  const std::vector<float4> local = cloud(200, {}, {1.2F, 1.2F, 1.2F});
  constexpr float reach = 0.2F;
  std::vector<float4> points;
  for (const float4 p : local) {
    const Vec3 world = body * part * Vec3{p.x, p.y, p.z};
    points.push_back({world.x, world.y, world.z, reach});
  }
  Colliders colliders(device, {.capacity = 4, .mesh_bytes = 1 << 17});
  for (int number = 0; number <= static_cast<int>(ColliderKind::height_field); ++number) {
    const auto kind = static_cast<ColliderKind>(number);
    const bool field = kind == ColliderKind::height_field;
    colliders.set_shapes({{{.kind = kind,
                            .size = field ? Vec3{1, 1, 1} : probed_size,
                            .pose = part,
                            .mesh = field ? slope() : unit_cube()}}});
    colliders.set_bodies({{{.pose = body, .center_of_mass = {0.3F, 0, 0}}}});
    const std::vector<float4> found = probe(colliders, points);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Vec3 p{local[i].x, local[i].y, local[i].z};
      const float expected = distance_to(kind, p);
      if (kind == ColliderKind::hull && distance_to(ColliderKind::box, p) > reach) continue;
      ASSERT_NEAR(std::min(found[i].w, reach), std::min(expected, reach), 1e-4) << "kind " << number << ", point " << i;
      if (found[i].w >= reach || std::abs(expected) < 0.01F) continue;
      const Vec3 normal = inverse((body * part).rotation) * Vec3{found[i].x, found[i].y, found[i].z};
      ASSERT_NEAR(distance_to(kind, p + normal * 1e-4F) - expected, 1e-4, 2e-5) << "kind " << number << ", point " << i;
    }
  }
}

TEST_P(Searching, ImpulsesOfAnySizeAddUp) {
  Colliders colliders(device, {.capacity = 4, .mesh_bytes = 0});
  colliders.set_shapes({{{.kind = ColliderKind::sphere, .body = 1}}});
  colliders.set_bodies({{{}, {.inverse_mass = 1}}});
  probe(colliders, std::vector<float4>(1000, {0, 1, 0, 0.1F}), {-700.3F, 2e-6F, -3e-6F, 0});
  const std::span<const BodyImpulse> impulses = colliders.read_impulses();
  EXPECT_EQ(impulses[0].linear, Vec3{});
  EXPECT_FLOAT_EQ(impulses[1].linear.x, -700300);
  EXPECT_NEAR(impulses[1].linear.y, 2e-3, 1e-6);
  EXPECT_NEAR(impulses[1].angular.x, -3e-3, 1e-6);
  EXPECT_FLOAT_EQ(impulses[1].angular.z, 700300);
}

TEST(SearchInput, IsRefusedWithTheCause) {
  using test::fails_with;
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "radius", [&] { NeighborGrid(device, {.capacity = 1}); }));
  const Array<float4> three(device, 3);
  hal::Commands commands = device.record();
  EXPECT_TRUE(fails_with(ErrorCode::out_of_range, "3 positions", [&] {
    NeighborGrid(device, {2, 1}).build(commands, three);
  }));

  Colliders colliders(device, {.capacity = 2, .mesh_bytes = 1024});
  const auto refuses = [&](ErrorCode code, const char* words, const std::vector<ColliderShape>& shapes) {
    return fails_with(code, words, [&] { colliders.set_shapes(shapes); });
  };
  const auto broken = unit_cube();
  broken->indices[5] = 8;
  EXPECT_TRUE(refuses(ErrorCode::limit_exceeded, "3 shapes", {{}, {}, {}}));
  EXPECT_TRUE(refuses(ErrorCode::not_finite, "shape 1", {{}, {.size = {NAN, 1, 1}}}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "needs a mesh", {{.kind = ColliderKind::hull}}));
  EXPECT_TRUE(refuses(ErrorCode::out_of_range, "index 8", {{.kind = ColliderKind::triangles, .mesh = broken}}));
  EXPECT_TRUE(refuses(ErrorCode::limit_exceeded, "mesh_bytes", {{.kind = ColliderKind::triangles, .mesh = slope()}}));
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "body 0", [&] {
    colliders.set_bodies({{{.velocity = {NAN, 0, 0}}}});
  }));
}

}  // namespace
}  // namespace gimbal::particles::fixtures
